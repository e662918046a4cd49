"""A pane's full name tells it from one of the same name in another workspace."""


def with_workspace(name: str, workspace: str | None, host: str | None = None) -> str:
    """Spell a name as a target is: ``api/claude``, or ``box:api/claude``. Either part may have the host."""
    if not workspace:
        return name
    prefix = f"{host}:" if host else ""
    return f"{prefix}{workspace.removeprefix(prefix)}/{name.removeprefix(prefix)}"

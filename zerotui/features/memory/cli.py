"""Two of memory's commands do a part of their work in the calling process."""


def run(argv: list[str]) -> int | None:
    """Return the exit status, or None for another command, for help, and for wrong words."""
    if argv[1:2] == ["preflight"]:
        from zerotui.features.memory.agent_os.preflight_command import preflight

        return preflight(argv[2:])
    if argv[1:2] != ["dashboard"]:
        return None
    from zerotui.features.memory.dashboard import serve
    from zerotui.protocol.local_commands import run_once_allowed

    return run_once_allowed(argv, lambda options: serve(options, as_json="--json" in argv))

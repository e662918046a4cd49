"""``zerotui assistant chat`` draws in the calling process."""


def run(argv: list[str]) -> int | None:
    """Return the exit status, or None for another command, for help, and for wrong words."""
    if argv[1:2] != ["chat"]:
        return None
    from zerotui.features.assistant.chat.repl import ChatRepl
    from zerotui.protocol.local_commands import run_once_allowed

    return run_once_allowed(argv, lambda opening: ChatRepl(opening).run())

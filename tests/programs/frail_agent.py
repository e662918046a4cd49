"""This agent reports through OSC 7501, has no input box, and can be made to hang.

Usage: frail_agent.py LOG [--no-paste] [--lines]

It logs each prompt, and each key that a dialog gets. Signals make things go wrong:

    SIGUSR1   stop reading, or go on again
    SIGUSR2   open a dialog, which Esc closes

The prompt `/quit N` makes it leave after N seconds, in which it reads nothing. One that ends in `#ask`
opens the dialog.
"""

import json
import os
import re
import select
import signal
import sys
import termios
import time
import tty

TOKEN = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~|\x1b(?!\[)|[^\x1b]", re.DOTALL)
takes_lines = "--lines" in sys.argv
takes_pastes = not takes_lines and "--no-paste" not in sys.argv
log = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
is_hung = is_asking = False


def note(**entry: object) -> None:
    os.write(log, json.dumps(entry).encode() + b"\n")


def report(state: str) -> None:
    os.write(1, f"\x1b]7501;state={state}:app=frail\a".encode())


def hang(*_: object) -> None:
    global is_hung
    is_hung = not is_hung
    note(hung=is_hung)


def ask(*_: object) -> None:
    global is_asking
    is_asking = True
    os.write(1, b"\r\nMay I?")
    report("blocked")
    note(asking=True)


def main() -> None:
    global is_asking
    draft = unread = b""
    while True:
        if not select.select([] if is_hung else [0], [], [], 0.05)[0] or is_hung:
            continue
        unread += os.read(0, 1 << 16) or sys.exit()
        while token := TOKEN.match(unread):
            key, unread = token[1] or token[0], unread[token.end() :]
            if is_asking and key == b"\x1b":
                is_asking = False
                report("idle")
                note(asking=False)
            elif is_asking:
                note(dialog_got=key.decode(errors="replace"))
            elif key == (b"\n" if takes_lines else b"\r"):
                prompt, draft = draft.decode(), b""
                note(submitted=prompt)
                if prompt.startswith("/quit"):
                    report("working")
                    report("idle")
                    time.sleep(float(prompt.split()[1]))
                    return
                report("working")
                if prompt.endswith("#ask"):
                    ask()
                else:
                    os.write(1, b"\r\nok\r\n")
                    report("done")
            elif key == b"\x15":
                draft = b""
            elif key != b"\x1b":
                draft += key
                note(draft=len(draft))
                if not takes_lines:
                    os.write(1, b".")


signal.signal(signal.SIGUSR1, hang)
signal.signal(signal.SIGUSR2, ask)
saved = termios.tcgetattr(0)
if not takes_lines:
    tty.setraw(0)
if takes_pastes:
    os.write(1, b"\x1b[?2004h")
report("idle")
note(started=os.getpid())
main()
if takes_pastes:
    os.write(1, b"\x1b[?2004l")
termios.tcsetattr(0, termios.TCSADRAIN, saved)

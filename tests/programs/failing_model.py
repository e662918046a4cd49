"""failing_model.py FOLDER ARG...: FOLDER/mock_model.py, refusing requests while LOG.failing exists.

Its own log leaves out what a CLI adds to a prompt, so each whole request goes to LOG.whole.
The prompt `run FIRST THEN SECOND` runs two commands in one turn.
While LOG.limit holds the end of an API's path, `limit N` acts on that API alone.
While LOG.credit exists, requests are refused for want of credit.
"""

import importlib
import io
import json
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv.pop(1))
model = importlib.import_module("mock_model")


class Unlimited(model.Quota):
    def seconds_left(self, turn) -> int:
        return 0


class Handler(model.Handler):
    def do_POST(self) -> None:  # noqa: N802
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        only = self.log_file.with_suffix(".limit")
        if only.exists() and not self.path.partition("?")[0].endswith(only.read_text()):
            self.quota = Unlimited()
        if self.log_file.with_suffix(".credit").exists():
            return self.send_json({"error": {"code": 402, "message": "Your credit balance is too low."}}, 402)
        if not self.log_file.with_suffix(".failing").exists():
            with self.log_file.with_suffix(".whole").open("a") as log:
                log.write(
                    json.dumps({"path": self.path.partition("?")[0], "body": json.loads(body or "{}")}) + "\n"
                )
            stream, self.rfile = self.rfile, io.BytesIO(body)
            try:
                return super().do_POST()
            finally:
                self.rfile = stream
        return self.send_json({"error": {"type": "invalid_request_error", "message": "refused"}}, 400)


usual, left = model.reply_to, {}


def reply_to(turn):
    if turn.tools and not turn.schema and turn.prompt.startswith("run ") and " THEN " in turn.prompt:
        commands = left.setdefault(turn.prompt, turn.prompt[4:].split(" THEN "))
        if commands:
            return model.shell_call(turn.tools, commands.pop(0))
    return usual(turn)


model.Handler, model.reply_to = Handler, reply_to
model.main()

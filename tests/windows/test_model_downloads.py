"""Downloads, which rename and delete a file that they hold open."""

import hashlib
from http.server import BaseHTTPRequestHandler

from tests.support.endpoint import serving
from zerotui.platform.windows.shared_files import open_to_append

NAME, BODY = "maker/tiny/tiny.bin", b"\r\n\n\x1a" * 1000


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int((self.headers["Range"] or "=0-").partition("=")[2][:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(BODY) - start))
        self.send_header("ETag", hashlib.sha256(b"" if "damaged" in self.path else BODY).hexdigest())
        self.end_headers()
        self.wfile.write(BODY[start : start + 3000])


def test_a_model_is_pulled_by_one_process_at_a_time_and_a_damaged_one_is_deleted(home):
    target = home.state / "models" / NAME
    with serving(Hub) as home.env["HF_ENDPOINT"]:
        assert "arrived damaged" in home.attempt("models", "pull", "maker/tiny/damaged.bin").stderr
        with open(open_to_append(f"{target}.part", exclusively=True), "rb"):
            assert "Another process" in home.attempt("models", "pull", NAME).stderr
        assert home.attempt("models", "pull", NAME).stdout == f"{target}\n"
    assert (list(target.parent.iterdir()), target.read_bytes()) == ([target], BODY)

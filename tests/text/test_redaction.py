"""The redactor takes out secrets, and nothing around them."""

import base64
import hashlib
import json
import textwrap

import pytest

from zerotui.text.redaction import MARK, redact, redact_keys

BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
LINES = textwrap.wrap(base64.b64encode(hashlib.shake_128(b"made up").digest(400)).decode(), 64)
KEY = "\n".join([BEGIN, *LINES, END])


@pytest.mark.parametrize(
    "text",
    [
        f"Our parser fails on the line {BEGIN}. Never touch prod.py.",
        f"It starts with {BEGIN} and {END} ends it",
        f"{BEGIN}\nNever touch prod.py",
        f'HEAD = "{BEGIN}"\n\ndef parse(text):\n    return text\n\nFOOT = "{END}"\n',
        "CONSTRAINT pk_order_line_items_2024 PRIMARY KEY, CONSTRAINT pk_OrderLineItems_2024",
        ".sk-fading-circle-child-1 { top: 0 }",
        "password = input_password",
        "    password: SecretStr",
        "connect(password=pw, host=h)",
        "connect(user=u,password=given,host=h)",
        "self.password = value",
        "const password = await ask();",
        'password = getpass("Password: ") or input("Again: ")',
        "  password: userPassword,",
        "def sign(self, private_key: ed25519.Ed25519PrivateKey) -> bytes:",
        "username, password = value",
        "password: str | None = None",
    ],
)
def test_prose_and_code_stay_whole(text):
    assert redact(text) == redact_keys(text) == text


@pytest.mark.parametrize(
    "key",
    [
        KEY,
        KEY.replace("\n", "\r\n"),
        KEY.replace("\n", " "),
        json.dumps(KEY),
        json.dumps(json.dumps(KEY)),
        textwrap.indent(KEY, "    # "),
        textwrap.indent(KEY, "+"),
        textwrap.indent(KEY, "2026-01-01 12:00 deploy/key.txt:7:"),
        " +\n".join(f'"{line}\\n"' for line in KEY.split("\n")),
        KEY.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B2C3D4E5F\n\n", 1),
        KEY[:200],
        KEY[-200:],
    ],
)
def test_a_private_key_goes_and_the_text_around_it_stays(key):
    text = f"Look at this:\n{key}\nNever touch prod.py."
    for cleaned in (redact(text), redact_keys(text)):
        assert [line for line in LINES if line[:16] in cleaned or line[-16:] in cleaned] == []
        assert cleaned.startswith("Look at this:\n")
        assert cleaned.endswith("\nNever touch prod.py.")
    assert redact_keys(text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("connect(password={}, host=h)", "Qw83kdLp02Zx"),
        ("connect(password={}, host=h)", '"swordfish"'),
        ("password = {}", "hunter2"),
        ("password = {}", "swordfish"),
        ("  password: {} # the old one", "correct_horse"),
        ("DB_PASSWORD={}", "my_secret_password"),
        ("Server=db;Password={};", "Qw83kdLp02Zx"),
        ("use {} now", "sk-proj-Qw83kdLp02Zx_Yh72kdPq11Zs"),
        ("use {} now", "sk-" + "0a1b2c3d" * 4),
    ],
)
def test_only_the_secret_goes(text, secret):
    assert redact(text.format(secret)) == text.format(MARK)

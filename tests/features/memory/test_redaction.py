"""Secrets are redacted before memory stores a text, and talk of them is not."""

from zerotui.text.redaction import MARK, redact

SECRET = "q7Zr" * 9
LEAKS = [
    *(
        f"use {prefix}{SECRET} now"
        for prefix in ("sk-ant-", "ghp_", "github_pat_", "xoxb-", "AIza", "hf_", "glpat-")
    ),
    f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----",
    f"eyJhbGciOiJI.eyJzdWIiOiIx.{SECRET}",
    f"postgres://app:{SECRET}@db/prod",
    f"Authorization: Bearer {SECRET}",
    f"export AWS_SECRET_ACCESS_KEY={SECRET}",
    f'{{"password": "two {SECRET}"}}',
    f"mysql --password {SECRET}",
    f"the API key is {SECRET}",
    f"비밀번호는 {SECRET} 입니다",
    f"db:\n  password: {SECRET}\n",
    "DB_PASSWORD    = q7Zr,q7Zr;q7Zr",
    'password: str = "q7Zr"',
    "  - POSTGRES_PASSWORD: q7Zr",
    f'token:   "{SECRET}"',
    f"SECRET_KEY_BASE={SECRET}",
    "mysql -u root -pq7Zr shop",
    "curl -u admin:q7Zr https://example.com",
    "CREATE USER app WITH PASSWORD 'q7Zr'",
    "**Password:** q7Zrq7Zr",
    "the password for staging is q7Zr&3x",
    "비번은 q7Zr1234!",
    "postgres://u:q7Zr/q7Zr@h",
]
HARMLESS = [
    "The token is refreshed hourly, and the password: never log it",
    "Set API_KEY=$OPENAI_KEY in the shell",
    "max_tokens=4096 is the limit",
    "Use primary_key=True, sort_key=created_at and withCredentials=true",
    "if token == None: api_key=os.environ['X']",
    "GH_TOKEN=$(gh auth token) or GITHUB_TOKEN=${{ secrets.GITHUB_TOKEN }}",
    "The token is base64-encoded. Pass --token to the CLI, with PWD=/tmp",
    "토큰은 3600초마다 만료된다",
    "password = settings.db_password",
    "Commit 3f0ade1735dc4abc8cf7ace84dd5c5ea3f0ade17 broke sk-learn-compatibility-layer",
    "Open http://localhost:8080/users/@me",
]


def test_secrets_are_redacted():
    assert [each for each in LEAKS if "q7Zr" in redact(each) or MARK not in redact(each)] == []


def test_talk_of_secrets_is_left_alone():
    assert [each for each in HARMLESS if redact(each) != each] == []

"""This module knows which files hold secrets by their names, and which values in them are secret."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from zerotui.agents import cli_folders
from zerotui.platform.user_files import encoding_of
from zerotui.text.redaction import is_distinctive, redact, redact_data, secrets_found, secrets_in

# It ends a result that a person has let the model read, and keeps that result from being stored.
REMARK = "This is secret. Repeat none of it unless the user asks."
NOT_STORED = "[Secret, so it was not stored. Make the call again if you need it.]"
THIRD_PARTY = ("node_modules", "site-packages", ".venv", "__pycache__")

_MAX_ENTRIES, _MAX_FILE, _MAX_VALUES, _SHORTEST = 5000, 1 << 16, 500, 12
_SECRET = rf"""(?x) (^|/) (
    \.env(rc)?([._~-][^/]*)? | [^/]+\.env | \.dev\.vars | \.flaskenv
  | \.(ssh|gnupg|aws|azure|kube|secrets?|password-store)/.+ | \.config/gcloud/.+
  | id_(rsa|dsa|ecdsa|ed25519)[^/]* | [^/]+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|secret)
  | [._]netrc | \.(npmrc|pypirc|pgpass|my\.cnf|git-credentials|htpasswd|vault-token|s3cfg|boto|authinfo)
  | \.?(credentials?|secrets?)(\.[^/.]+)?\.(json|ya?ml|toml|ini|xml|txt|properties) | \.?credentials
  | (client_secret|service[_-]?account)[^/]*\.json | kubeconfig
  | [^/]+\.(tfvars|tfstate)(\.json|\.backup)? | \.\w+_history
  | \.docker/config\.json | gh/hosts\.yml | keys\.toml
  | proc/[^/]+/environ | {cli_folders.private_pattern("login_files")}
) $"""
_PUBLIC = r"\.(example|sample|template|tmpl|dist|pub|md|py|[jt]s)$|/known_hosts$"
_ASSIGNMENT = r"""(?m)^\W*(?:export +)?([\w.-]+)["']?[ \t]*[=:][ \t]*("[^"\n]*"|'[^'\n]*'|\S+)"""


def is_secret_path(path: str) -> bool:
    path = path.lower().replace("\\", "/")
    return bool(re.search(_SECRET, path)) and not re.search(_PUBLIC, path)


def scrubbed(data: Any) -> Any:
    """Return a turn, a state or a request as it may be stored: redacted, and without secret results."""
    return redact_data(data, lambda text: NOT_STORED if text.endswith(REMARK) else redact(text))


def is_settings_path(path: str) -> bool:
    return path.lower().endswith((".yml", ".yaml", ".ini", ".cfg", ".conf", ".cnf", ".properties"))


def values_in(text: str) -> list[str]:
    """Return the values in a secret file that must not show elsewhere. Words, paths and addresses may."""
    entries = {name: value.strip("\"'") for name, value in re.findall(_ASSIGNMENT, text)}
    long_values = (
        value
        for value in entries.values()
        if len(value) >= _SHORTEST and not re.match(r"[./~$]|\w+://|[A-Za-z_.]+$", value)
    )
    key_lines = re.findall(r"(?m)^(?=.*\d)[\w+/-]{16,}=*(?=\r?$)", text)
    found = dict.fromkeys([*secrets_in(entries), *secrets_found(text), *long_values, *key_lines])
    return list(filter(is_distinctive, found))[:_MAX_VALUES]


def _paths_under(root: str) -> Iterator[str]:
    """Yield the shallowest first, since secrets lie near the top and the search may have to give up."""
    folders = [root]
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name not in (".git", *THIRD_PARTY) and entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                yield entry.path


def values_under(root: str) -> list[str]:
    """Return the values in a workspace's secret files. This call blocks."""
    found: list[str] = []
    secret = filter(is_secret_path, islice(_paths_under(root), _MAX_ENTRIES))
    for path in filter(os.path.isfile, secret):
        with suppress(OSError), open(path, "rb") as file:
            data = file.read(_MAX_FILE)
            mark, encoding = encoding_of(data)
            found += values_in(data[len(mark) :].decode(encoding, "replace"))
    return found

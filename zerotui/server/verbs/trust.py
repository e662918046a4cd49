"""These verbs trust a folder, and say whether one is trusted."""

from typing import Annotated

from zerotui.config.config_file import Config
from zerotui.config.trust import Trust, set_trust
from zerotui.errors import RefusedError
from zerotui.mux.program_launch import check_folder
from zerotui.platform.paths import is_within
from zerotui.protocol import server_schema
from zerotui.protocol.server_schema import TrustChange
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import PEOPLE, Arg, Opt, Ref, Risk, verb
from zerotui.server.verbs.status import SECTION
from zerotui.text.strings import printable


@verb(server_schema.TRUST, Risk.WRITES, PEOPLE.strict, section=SECTION, show=lambda result: result["text"])
async def trust(
    config: Config,
    caller: Caller,
    /,
    folder: Annotated[
        str | None, Arg("The folder, with all that is inside it. The current one by default.", Ref("DIR"))
    ] = None,
    revoke: Annotated[bool, Opt("Trust it no longer.")] = False,
) -> TrustChange:
    """Let a folder's own git commands and Python tools run, and its .env and config.yaml be obeyed."""
    path = caller.path(folder or ".")
    if not revoke:
        check_folder(path)
        if not folder and is_within(caller.path("~"), path):
            raise RefusedError(
                f"That would trust all of {printable(path)}, with whatever you download or clone there. "
                "Go to a project's folder, or name this one if you mean it."
            )
    text = await set_trust(config, caller, path, remove=revoke)
    return {"folder": path, "trusted": not revoke, "text": text}


@verb(server_schema.IS_TRUSTED, Risk.READS, PEOPLE, section=None)
async def state(
    config: Config, caller: Caller, /, folder: Annotated[str, Arg("A folder.", Ref("DIR"))]
) -> bool:
    """Say whether a folder is trusted."""
    return Trust.of(config, caller.environment).covers(caller.path(folder))

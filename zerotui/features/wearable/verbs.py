"""These verbs find, choose and write to a watch."""

import json
from typing import Annotated

from pydantic import Field

from zerotui.agents.verbs.messages import time_limit
from zerotui.audio.verb_arguments import SECTION
from zerotui.config.config_file import Config
from zerotui.errors import UsageError, ZerotuiError
from zerotui.features.wearable import protocol, watch_link
from zerotui.features.wearable.operations import SCAN, ScanRequest
from zerotui.features.wearable.schema import FoundWatch, WatchChoice, WatchStatus
from zerotui.features.wearable.service import NONE_CHOSEN, Wearable
from zerotui.features.wearable.settings import WatchSettings
from zerotui.features.wearable.speech import WatchSpeech
from zerotui.runtime.callers import Caller
from zerotui.runtime.supervisor import Supervisor
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Risk, Timeout, verb
from zerotui.text.strings import one_line, table


def _show_status(status: WatchStatus) -> str:
    if not status["device"]:
        return NONE_CHOSEN
    shown = {name: value for name, value in status.items() if value and name != "worker_pid"}
    return table([(name.replace("_", " "), value) for name, value in shown.items()])


@verb("watch", Risk.READS, EVERYONE, section=SECTION, show=_show_status, recorded=False)
async def status(wearable: Wearable, speech: WatchSpeech, config: Config, /) -> WatchStatus:
    """Print which watch is chosen, whether it is connected, and what last went wrong."""
    await config.reload()
    wearable.follow_setting()
    contact = wearable.contact
    hello = contact.link.hello if contact.link else None
    is_chosen = bool(contact.address)
    unconnected = "connecting" if is_chosen else "off"
    return {
        "device": one_line(contact.address, 60) or None,
        "state": "connected" if contact.link else unconnected,
        "problem": contact.problem or None,
        "name": one_line(hello.name, 40) if hello else None,
        "firmware": one_line(hello.fw, 40) if hello else None,
        "packet_bytes": contact.link.packet_size if contact.link else None,
        "worker_pid": contact.worker.pid if contact.worker else None,
        "chat_problem": (is_chosen and wearable.chat.problem) or None,
        "cannot_hear": await speech.why_cannot_hear() if is_chosen else None,
        "cannot_speak": await speech.why_cannot_speak() if is_chosen else None,
    }


def _row(watch: FoundWatch) -> tuple[str, ...]:
    signal = "connected" if watch["rssi"] is None else f"{watch['rssi']} dBm"
    return watch["address"], watch["name"], signal, "chosen" if watch["chosen"] else ""


def _show_found(found: list[FoundWatch]) -> str:
    if not found:
        return "No watch was found. Turn it on, bring it near, and disconnect it from other computers."
    return table([("ADDRESS", "NAME", "SIGNAL", ""), *map(_row, found)])


@verb("watch scan", Risk.READS, PEOPLE, section=SECTION, show=_show_found)
async def scan(
    wearable: Wearable,
    supervisor: Supervisor,
    /,
    seconds: Annotated[float, Opt("How long to listen.", "SECONDS"), Field(gt=0, le=60)] = 5,
) -> list[FoundWatch]:
    """List the watches in range, the nearest first. It connects to none."""
    await watch_link.require_bleak()
    seen = await watch_link.new_worker(supervisor, 0).run(SCAN, ScanRequest(seconds=seconds))
    found: dict[str, FoundWatch] = {}
    contact = wearable.contact
    if contact.link:  # and so it does not advertise
        name = one_line(contact.link.hello.name, 40) if contact.link.hello else ""
        found[contact.address] = {"address": contact.address, "name": name, "rssi": None}
    for each in sorted(seen, key=lambda each: -(each["rssi"] or 0)):
        found.setdefault(each["address"], each)
    return [each | {"chosen": address == contact.address} for address, each in found.items()]


@verb("watch connect", Risk.WRITES, PEOPLE, section=SECTION, show="Connected to {device}.".format_map)
async def connect(
    wearable: Wearable,
    config: Config,
    caller: Caller,
    /,
    address: Annotated[str | None, Arg("From `watch scan`. The chosen one by default.", "ADDRESS")] = None,
) -> WatchChoice:
    """Choose a watch and connect to it, now and whenever it is in range. It can then talk to AI mode."""
    await config.reload()
    chosen = config.of(WatchSettings).watch_device
    if address is None and not chosen.strip():
        raise UsageError(NONE_CHOSEN)
    address = watch_link.checked_address(chosen if address is None else address)
    await watch_link.require_bleak()
    wearable.chat.caller = Caller(caller.folder, caller.environment)
    await config.change("watch_device", json.dumps(address))
    try:
        await wearable.reach()
    except ZerotuiError as error:
        if wearable.contact.address != address:
            raise
        raise ZerotuiError(f"{error}\nzerotui keeps trying until `zerotui watch forget`.") from None
    return {"device": address}


@verb("watch forget", Risk.WRITES, PEOPLE, section=SECTION)
async def forget(wearable: Wearable, config: Config, /) -> None:
    """Disconnect from the watch, and stop looking for it."""
    await config.change("watch_device", None)
    wearable.follow_setting()


@verb("watch say", Risk.WRITES, PEOPLE, section=SECTION)
async def say(
    wearable: Wearable,
    config: Config,
    progress: Progress,
    /,
    text: Annotated[str, Arg("What to show. - reads standard input.", stdin=True)],
    aloud: Annotated[bool, Opt("Also speak it there.")] = False,
    timeout: Timeout = None,
) -> None:
    """Show a text in the watch's Chat. It waits for a question that is under way there."""
    if not protocol.shown(text):
        raise UsageError("The text is empty. Give one to show.")
    await config.reload()
    with time_limit(timeout, lambda: "waiting for the watch. See `zerotui watch`."):
        await wearable.chat.tell(await wearable.reach(), text, aloud=aloud)
    if len(text.strip().encode(errors="replace")) > protocol.REPLY_BYTES:
        progress.tell(f"The watch has room for only the first {protocol.REPLY_BYTES:,} bytes.")

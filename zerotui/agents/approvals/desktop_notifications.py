"""The server sends desktop notifications from here, so that they come with no UI attached too."""

import base64
import html
import logging
import sys
from collections.abc import Callable

import trio

from zerotui.agents.detection.monitor_registry import workspace_names
from zerotui.agents.schema import StateChanged
from zerotui.config.config_file import Config
from zerotui.mux.service import Mux
from zerotui.mux.viewers import Viewers
from zerotui.platform.shells import quoted_for_powershell
from zerotui.protocol.events import Event
from zerotui.protocol.wire import host_of
from zerotui.runtime.bus import Bus
from zerotui.runtime.schema import ApprovalRequested
from zerotui.text.pane_names import with_workspace
from zerotui.text.strings import one_line, shorten

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 5
_BODY_CELLS = 300
# Windows shows a toast only for a program that it knows, so this borrows PowerShell's id.
_TOAST = r"""
$m = [Windows.UI.Notifications.ToastNotificationManager,Windows.UI.Notifications,ContentType=WindowsRuntime]
$toast = $m::GetTemplateContent('ToastText02')
0, 1 | ForEach-Object { $toast.GetElementsByTagName('text').Item($_).InnerText = $texts[$_] }
$id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$m::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($toast))
"""


def _command(title: str, body: str) -> list[str]:
    if sys.platform == "darwin":
        script = ("on run a", "display notification (item 2 of a) with title (item 1 of a)", "end run")
        return ["osascript", *(word for line in script for word in ("-e", line)), "--", title, body]
    if sys.platform == "win32":
        text = f"$texts = {quoted_for_powershell(title)}, {quoted_for_powershell(body)}{_TOAST}"
        encoded = base64.b64encode(text.encode("utf-16-le", "replace")).decode()
        return ["powershell", "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded]
    # Notification servers read the body as markup.
    return ["notify-send", "--app-name=zerotui", "--", title, html.escape(body, quote=False)]


async def notify_desktop(bus: Bus, mux: Mux, viewers: Viewers, config: Config) -> None:
    def is_unseen(pane: str) -> bool:
        return pane in mux.tree.panes and not viewers.see(mux.tree.panes[pane])

    with bus.subscribe(StateChanged, ApprovalRequested, size=16) as subscription:
        async for event in subscription:
            if "desktop" in config.settings.notify:
                await notify_of_event(event, is_unseen, lambda pane: workspace_names(mux.tree)[pane])


async def notify_of_event(
    event: Event | None, is_unseen: Callable[[str], bool], workspace_of: Callable[[str], str]
) -> None:
    if isinstance(event, ApprovalRequested):
        who = with_workspace(event.name, event.workspace, host_of(event.id))
        await show_notification(f"{who}: request", event.question)
    elif isinstance(event, StateChanged) and event.needs_you and is_unseen(event.pane):
        who = with_workspace(event.name, workspace_of(event.pane), host_of(event.pane))
        await show_notification(f"{who}: {event.state}", event.summary)


async def show_notification(title: str, body: str) -> None:
    command = _command(one_line(title), shorten(one_line(body), _BODY_CELLS))
    try:
        with trio.move_on_after(_PATIENCE_SECONDS):
            done = await trio.run_process(command, check=False, capture_stdout=True, capture_stderr=True)
            if done.returncode:
                log.warning("%s failed: %s", command[0], one_line(done.stderr.decode(errors="replace")))
    except OSError:
        log.warning("Desktop notifications need %s. Install it, or take desktop out of notify.", command[0])

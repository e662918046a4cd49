"""Other hosts' agents raise their desktop notifications here, where the person is."""

from zerotui.agents.approvals import desktop_notifications
from zerotui.agents.schema import StateChanged
from zerotui.config.config_file import Config
from zerotui.remote.events import HostEvent
from zerotui.remote.service import Hosts
from zerotui.runtime.bus import Bus
from zerotui.runtime.schema import ApprovalRequested


async def notify_desktop_of_hosts(bus: Bus, hosts: Hosts, config: Config) -> None:
    def is_unseen(pane: str) -> bool:
        views = hosts.remote_views.items()
        return not any(viewer.has_outer_focus and remote_view.pane == pane for viewer, remote_view in views)

    def workspace_of(pane: str) -> str:
        listed = (each for peer in hosts.peers.values() for each in peer.survey.panes)
        return next((str(each.get("workspace") or "") for each in listed if each.get("id") == pane), "")

    with bus.subscribe(HostEvent, size=64) as subscription:
        async for wrapped in subscription:
            if isinstance(wrapped, HostEvent) and "desktop" in config.settings.notify:
                event = wrapped.unwrap((StateChanged, ApprovalRequested))
                await desktop_notifications.notify_of_event(event, is_unseen, workspace_of)

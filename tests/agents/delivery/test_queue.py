"""The delivery queue copes with changes that come while its task waits."""

from contextlib import closing
from functools import partial
from unittest.mock import AsyncMock, Mock

import trio

from zerotui.agents.delivery.messages import PaneMessage
from zerotui.agents.delivery.queue import DeliveryQueue
from zerotui.mux.pane import PaneStatus
from zerotui.runtime.bus import Bus
from zerotui.runtime.faults import Faults
from zerotui.runtime.store import Store


def test_a_message_may_be_withdrawn_while_its_agent_is_looked_for(tmp_path):
    monitor = Mock(pane=Mock(id="z1", alive=False, is_paused=False, status=PaneStatus(None)))
    message = PaneMessage("z1", "one", "z1", "cli", "hello", created=0, expires=0)
    supervisor = Mock()
    with closing(Store(tmp_path / "state.db", Faults(Bus()))) as store:
        turns = Mock(resume=AsyncMock(), is_carrying_on=lambda _: False)
        delays = Mock(for_limit=lambda *_: None)
        queue = DeliveryQueue(Mock(by_pane={"z1": monitor}), turns, delays, Mock(), store, supervisor, Bus())
        monitor.search = partial(queue.withdraw, message)
        trio.run(queue.add, monitor, message)
        _, drain = supervisor.start.call_args.args
        trio.run(drain)
    assert (message.status, queue.queues) == ("withdrawn", {})

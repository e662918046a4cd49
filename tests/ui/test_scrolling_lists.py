"""These tests cover the scrolling lists, apart from a server."""

import asyncio

import pytest
from textual.app import App
from textual.content import Content

from zerotui.mux.schema import Logged
from zerotui.ui.dock.feed import Feed
from zerotui.ui.widgets.cursor_list import CursorList


def fill_feed(feed):
    for number in range(20):
        feed.add(Logged(time=0, level="info", message=str(number)))
    feed.lay_out()
    feed._catch_up()  # as when a refresh was already due


LISTS = {
    "feed": (lambda: Feed("log", "Nothing yet."), fill_feed),
    "lines": (lambda: CursorList(lambda row: Content(str(row)), print), lambda lines: lines.show(20, 19)),
}


@pytest.mark.parametrize("kind", LISTS)
def test_a_scroll_bar_appears_where_its_list_already_is(kind):
    make, fill = LISTS[kind]

    async def positions():
        async with App().run_test(size=(40, 5)) as pilot:
            view = make()
            view.styles.overflow_x = "hidden"
            await pilot.app.mount(view)
            await pilot.pause()
            fill(view)
            await pilot.pause()
            return view.show_vertical_scrollbar, view.scroll_y, view.vertical_scrollbar.position

    assert asyncio.run(positions()) == (True, 15, 15)

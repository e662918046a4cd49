"""This module holds the screen of models."""

from functools import partial

from textual.content import Content

from zerotui.features.models import schema
from zerotui.features.models.schema import ModelRow
from zerotui.text.strings import file_size, one_line
from zerotui.ui.context import UiContext
from zerotui.ui.screens.screen_keys import KeyOffer
from zerotui.ui.screens.table_screen import Row, TableScreen, state_label
from zerotui.ui.widgets.dialogs import Confirm, InputDialog

_STATES = {
    "in use": ("●", "bold $success"),
    "ready": ("✓", ""),
    "partial": ("▲", "$warning"),
    "missing": ("✗", "$error"),
    "available": ("○", "$muted"),
}
_SOURCES = "OWNER/REPOSITORY/FILE on Hugging Face, or the path of a file of yours."


def _cells(model: ModelRow) -> tuple[Content | str, ...]:
    state = "in use" if model["in_use"] else model["status"]
    size = file_size(model["bytes"] or model["download_bytes"])
    if state == "partial" and model["bytes"] and model["download_bytes"]:
        size += f" of {file_size(model['download_bytes'])}"
    return one_line(model["name"]), model["job"], model["engine"], state_label(state, _STATES), size


class ModelList(TableScreen[ModelRow]):
    """The model list shows the models that are here, and those that can be pulled."""

    refresh_seconds = 2  # a pull is another process
    columns = ("name", "job", "engine", "state", "size ")

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui, "Models")
        self._lacks: dict[str, str] = {}  # what must be installed for those that were chosen here

    async def load(self) -> list[Row[ModelRow]]:
        return [Row(each["source"], _cells(each), each) for each in await self.call(schema.LIST_MODELS)]

    def detail(self, row: Row[ModelRow]) -> Content:
        lack = Content.styled(self._lacks.get(row.id, ""), "$warning")
        return Content("\n").join(filter(None, (Content(one_line(row.data["about"])), lack)))

    def offers(self, row: Row[ModelRow] | None) -> list[KeyOffer]:
        offers = [KeyOffer("n", "pull another", self._ask_for_source)]
        if row is None:
            return offers
        if (status := row.data["status"]) in ("available", "partial"):
            label = "pull" if status == "available" else "resume"
            offers.insert(0, KeyOffer("p", label, partial(self._pull, row.id)))
        elif status == "ready" and row.data["engine"] and not row.data["in_use"]:
            offers.insert(0, KeyOffer("enter u", "use", partial(self._use, row.id)))
        if status != "available":
            offers.append(KeyOffer("x d", "remove", partial(self._remove, row)))
        return offers

    async def _ask_for_source(self) -> None:
        if given := await self.jobs.ask(InputDialog("Pull a model", "", _SOURCES)):
            await self._pull(given)

    async def _pull(self, name: str) -> None:
        await self.call(schema.PULL_MODEL, name=name)
        self.finish(None)
        self.ui.focus_pane()

    async def _use(self, name: str) -> None:
        before = (await self.call(schema.USE_MODEL, name=name, dry_run=True))["before"]
        if before.get("llm_base_url") or "openai" in before.values():
            lost = ", ".join(f"{setting} = {one_line(value)}" for setting, value in before.items() if value)
            if not await self.jobs.ask(Confirm("Leave the endpoint?", f"This replaces {lost}", "Switch")):
                return
        self._lacks[name] = (await self.call(schema.USE_MODEL, name=name))["lack"]

    async def _remove(self, row: Row[ModelRow]) -> None:
        is_adopted = row.id.startswith("local/")
        effect = "Your own file stays where it is." if is_adopted else "Its download is deleted."
        if row.data["in_use"]:
            effect += " It is in use."
        await self.remove_if_sure(one_line(row.data["name"]), effect, schema.REMOVE_MODEL, row.id)

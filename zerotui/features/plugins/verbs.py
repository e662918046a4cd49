"""These verbs install, open and remove plugins. Only a person may install, open or allow anything."""

from typing import Annotated

import trio

from zerotui.features.plugins import schema
from zerotui.features.plugins.grants import GRANTS
from zerotui.features.plugins.schema import DamagedPluginRow, InstalledPlugin, PluginGrant, PluginRow
from zerotui.features.plugins.service import Plugins
from zerotui.pages import browser
from zerotui.runtime.callers import Caller
from zerotui.runtime.verbs import EVERYONE, PEOPLE, Arg, Opt, Progress, Ref, Risk, verb
from zerotui.text.strings import one_line, table

SECTION = "Beyond the terminal"

Name = Annotated[str, Arg("A plugin's id or name.", Ref("PLUGIN"), complete="plugin ls")]


def _show_outcome(result: InstalledPlugin) -> str:
    name = f"{result['id']} {result['version']}".strip()
    opening = f"Open it with `zerotui plugin open {result['id']}`."
    next_step = "Reload its page." if result["pages"] else opening
    return f"{result['change'].capitalize()} {name}. {next_step}"


@verb(schema.INSTALL_PLUGIN, Risk.RUNS, PEOPLE.strict, section=SECTION, show=_show_outcome)
async def install(
    plugins: Plugins,
    caller: Caller,
    progress: Progress,
    /,
    source: Annotated[str, Arg("A folder, a zip file, a folder's address on GitHub, or voice-note.")],
    replace: Annotated[bool, Opt("Replace a plugin that has its id and another source.")] = False,
    keep_data: Annotated[bool, Opt("Also give it what that one has saved in the browser.")] = False,
) -> InstalledPlugin:
    """Install a plugin, whole or not at all. From the same source again, it keeps its grants and data."""
    return await plugins.install(source, caller, progress, replaces=replace, keeps_data=keep_data)


@verb(schema.UPDATE_PLUGIN, Risk.RUNS, PEOPLE.strict, section=SECTION, show=_show_outcome)
async def update(plugins: Plugins, caller: Caller, progress: Progress, /, name: Name) -> InstalledPlugin:
    """Install a plugin again from where it came."""
    plugin = await plugins.find(name)
    return await plugins.install(plugin.source, caller, progress, replaces=False, keeps_data=False)


def _show_plugins(listed: list[PluginRow | DamagedPluginRow]) -> str:
    def row(each: PluginRow | DamagedPluginRow) -> tuple[str, ...]:
        if each["state"] == "damaged":
            return each["id"], each["name"], "-", "damaged", "-", "-"
        granted = ",".join(grant for grant, state in each["grants"].items() if state == "granted")
        known = each["id"], each["name"], each["version"] or "-", each["state"], granted or "-"
        return *known, one_line(each["source"])

    if not listed:
        return "No plugin is installed. Try `zerotui plugin install voice-note`."
    return table([("ID", "NAME", "VERSION", "STATE", "GRANTS", "SOURCE"), *map(row, listed)])


@verb(schema.LIST_PLUGINS, Risk.READS, EVERYONE.strict, section=SECTION, show=_show_plugins, recorded=False)
async def ls(plugins: Plugins, /) -> list[PluginRow | DamagedPluginRow]:
    """List the plugins, whether they are open, and what you have let them do."""
    return await plugins.listing()


@verb(schema.OPEN_PLUGIN, Risk.RUNS, PEOPLE.strict, section=SECTION, show=lambda result: result["url"])
async def open_(
    plugins: Plugins,
    caller: Caller,
    progress: Progress,
    /,
    name: Name,
    no_browser: Annotated[bool, Opt("Only print the address.")] = False,
    new_port: Annotated[bool, Opt("Move it to another port, without what it has saved.")] = False,
) -> schema.OpenedPlugin:
    """Serve a plugin until it is closed, show it in your browser, and print its address."""
    plugin, url = await plugins.open(name, caller, moves=new_port)
    is_shown = not no_browser and await trio.to_thread.run_sync(browser.show, url, caller.environment)
    if note := "" if is_shown or no_browser else browser.advice(plugin.port, caller.environment):
        progress.tell(note)
    # The dock records a result's first three fields, and the address has the token.
    return {"id": plugin.id, "port": plugin.port, "shown": is_shown, "url": url, "note": note or None}


@verb(schema.CLOSE_PLUGIN, Risk.WRITES, PEOPLE.strict, section=SECTION)
async def close(plugins: Plugins, /, name: Name) -> None:
    """Stop serving a plugin. Its pages are cut off, and its address stops working."""
    await plugins.close(name)


@verb(schema.GRANT_PLUGIN, Risk.RUNS, PEOPLE.strict, section=SECTION)
async def grant(
    plugins: Plugins, /, name: Name, what: Annotated[PluginGrant, Arg("microphone, panes or shells.")]
) -> None:
    """Let a plugin listen, use the panes, or also type into shells."""
    await plugins.grant(await plugins.find(name), what)


@verb(schema.REVOKE_PLUGIN, Risk.WRITES, PEOPLE.strict, section=SECTION)
async def revoke(
    plugins: Plugins,
    /,
    name: Name,
    what: Annotated[PluginGrant | None, Arg("microphone, panes or shells. All, if left out.")] = None,
) -> None:
    """Take a grant back, at once. The plugin cannot ask for it again."""
    await plugins.revoke(await plugins.find(name), [what] if what else GRANTS)


@verb(schema.REMOVE_PLUGIN, Risk.WRITES, PEOPLE.strict, section=SECTION)
async def rm(plugins: Plugins, /, name: Name) -> schema.PluginId:
    """Remove a plugin and its grants. What it has saved stays in the browser."""
    return {"id": await plugins.remove(name)}

"""The process that searches files and converts pages, so that neither delays a terminal."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from zerotui.assistant.tools.looking import Workspace
from zerotui.assistant.tools.secret_files import values_under
from zerotui.core.errors import ZerotuiError
from zerotui.core.working import serve
from zerotui.plans.tree import Tree


def _as_markdown(html: str, encoding: str | None, url: str) -> str:
    """``html`` has a character for each byte."""
    from urllib.parse import urljoin

    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html.encode("latin-1"), "html.parser", from_encoding=encoding)
    title = page.title.get_text(strip=True) if page.title else ""
    for hidden in page(["title", "script", "style", "noscript", "template", "svg", "nav", "img"]):
        hidden.extract()
    for link in page("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    try:
        body = MarkdownConverter(heading_style="ATX", escape_underscores=False).convert_soup(page)
    except RecursionError:
        body = page.get_text("\n", strip=True)
    return f"{title}\n\n{body.strip()}".strip()


def handle(request: dict[str, Any]) -> Generator[None, None, object]:
    job, arguments = request["job"], request["arguments"]
    if job == "page":
        return _as_markdown(**arguments)
    if job == "secret_values":
        return values_under(request["root"])
    try:
        with closing(Tree(request["root"])) as tree:
            result = getattr(Workspace(tree, request["secret"], request.get("known", ())), job)(**arguments)
            return (yield from result) if isinstance(result, Generator) else result
    except OSError as error:
        raise ZerotuiError(
            f"Cannot use {arguments.get('path') or 'the workspace'}: {error.strerror}."
        ) from None


if __name__ == "__main__":
    serve(handle)

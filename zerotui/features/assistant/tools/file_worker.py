"""This worker searches files and converts pages, so that neither delays a terminal."""

from collections.abc import Callable, Generator
from contextlib import closing

from zerotui.features.assistant.tools import operations, secret_files
from zerotui.features.assistant.tools.file_search import WorkspaceReader
from zerotui.features.assistant.tools.operations import FileRequest, Options
from zerotui.features.plans.file_tree import FileTree
from zerotui.platform.user_files import os_errors_as
from zerotui.runtime.worker_main import serve
from zerotui.runtime.worker_operations import Handler, Operation, Result


def _as_markdown(html: str, encoding: str | None, url: str) -> str:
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


def _in_workspace(
    operation: Operation[FileRequest[Options], None, Result],
    job: Callable[[WorkspaceReader, str, Options], Result | Generator[None, None, Result]],
) -> Handler:
    """Handle an operation with a job that is given the open workspace, the path and the options."""

    def steps(request: FileRequest[Options]) -> Generator[None, None, Result]:
        problem = f"Cannot use {request['path'] or 'the workspace'}"
        with os_errors_as(problem), closing(FileTree(request["root"])) as tree:
            workspace = WorkspaceReader(tree, request["keys_file"], request["secrets"])
            result = job(workspace, request["path"], request["options"])
            return (yield from result) if isinstance(result, Generator) else result

    return operation.streamed_by(steps)


HANDLERS = (
    _in_workspace(operations.LOCATE, lambda workspace, path, _: workspace.locate(path)),
    _in_workspace(operations.LIST_FOLDER, lambda workspace, path, _: workspace.listing(path)),
    _in_workspace(operations.READ, lambda workspace, path, options: workspace.read(path, **options)),
    _in_workspace(operations.FIND, WorkspaceReader.find),
    _in_workspace(operations.GREP, lambda workspace, path, options: workspace.grep(path, **options)),
    _in_workspace(operations.READ_INSTRUCTIONS, lambda workspace, _, room: workspace.instructions(room)),
    operations.FIND_SECRETS.answered_by(lambda request: secret_files.values_under(request["root"])),
    operations.CONVERT_PAGE.answered_by(lambda request: _as_markdown(**request["options"])),
)

if __name__ == "__main__":
    serve(*HANDLERS)

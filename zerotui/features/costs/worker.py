"""This worker reads usage records from where the last reading ended, a bounded batch at a time.

It is a process of its own, since parsing a gigabyte would hold up every terminal.
"""

from collections.abc import Generator

from zerotui.agents.record_format import format_of
from zerotui.agents.token_usage import ReplyBatch
from zerotui.features.costs.operations import READ_USAGE, FileOutcome, UsageBatch, UsageReadRequest
from zerotui.runtime.worker_main import serve


def _read(request: UsageReadRequest) -> Generator[None, None, UsageBatch]:
    """Read the files in order until the batch is full, and say how it went with each."""
    batch = ReplyBatch()
    outcomes = []
    for cli, path, position in request["files"]:
        batch.cli = cli
        is_over = True
        problem = ""
        try:
            position, is_over = format_of(cli).read_usage(path, position, batch)
        except (OSError, UnicodeError) as error:
            problem = str(getattr(error, "strerror", None) or error)
        outcomes.append(FileOutcome(position=position, is_over=is_over, problem=problem))
        if batch.is_full:
            break
        yield None
    return {"files": outcomes, "replies": batch.rows, "withdrawn": batch.withdrawn, "bytes": batch.bytes_read}


if __name__ == "__main__":
    serve(READ_USAGE.streamed_by(_read))

"""Agent Trace records, kept in the repository under .agent-trace/."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from codeaudit.core.changes import Range
from codeaudit.core.results import Declaration, Form
from codeaudit.diffs.sources import read_texts
from codeaudit.git.entries import Version, list_entries
from codeaudit.git.repository import Repository, pathspec
from codeaudit.git.revisions import Span
from codeaudit.plumbing.json_values import MAX_RECORD_BYTES, dig, items, parse_object
from codeaudit.plumbing.text import split_lines
from codeaudit.provenance.signatures import Signatures, model_named
from codeaudit.provenance.statement import Claim, Statement

_FOLDER = ".agent-trace"


class Trace(Struct, frozen=True):
    """The lines of one file that one record gives to an AI."""

    tool: object
    revision: object
    path: str
    ranges: tuple[Range, ...]
    model: object = None


def read_traces(
    repository: Repository, steps: Sequence[Span], signatures: Signatures
) -> Iterator[tuple[str | None, Statement]]:
    """Each step is one commit against its parents, or the uncommitted work.

    A record's own revision is often the commit before the edit. So it speaks for the step that
    adds it, and for that revision only where the step leaves the file alone.
    """
    steps = [step for step in steps if step.commit or _touches_folder(repository, step)]
    listed = list_entries(repository, steps, [pathspec(_FOLDER)])
    for step, sides in zip(steps, listed, strict=True):
        if not all(sides):
            continue
        new = _records(repository, [entry.new for entry in sides[0]])
        old = _records(repository, [entry.old for side in sides for entry in side])
        changed = {entry.path for entry in list_entries(repository, [step])[0][0]}
        for record in (record for record in new if record not in old or not record):
            try:
                traces = parse_trace(record)
            except ValueError:
                problem = f"An Agent Trace record in {step.description} is unreadable or too large."
                yield step.commit, Statement(problems=(problem,))
                continue
            for trace in traces:
                commit = step.commit if trace.path in changed else str(trace.revision)
                agent, model = signatures.agent_named(trace.tool), model_named(trace.model)
                found = Declaration(agent, "agent-trace", commit, model, Form.RECORD)
                yield commit, Statement(claims=(Claim(found, trace.path, trace.ranges),))


def _touches_folder(repository: Repository, step: Span) -> bool:
    """Git lists all uncommitted work for the scan anyway, so asking for all of it costs nothing."""
    return any(entry.path.startswith(_FOLDER) for entry in list_entries(repository, [step])[0][0])


def _records(repository: Repository, versions: Sequence[Version | None]) -> dict[str, None]:
    """One a line in a .jsonl file, one a file in a .json file; empty for a file too large."""
    files = [v for v in versions if v and v.is_file and Path(v.path).suffix in (".json", ".jsonl")]
    texts = read_texts(repository, files, MAX_RECORD_BYTES)
    records: list[str] = []
    for file in files:
        text = texts.get(file.content)
        if text is not None and file.path.endswith(".jsonl"):
            records += filter(str.strip, split_lines(text))
        else:
            records.append(text or "")
    return dict.fromkeys(records)


def parse_trace(text: str) -> list[Trace]:
    """Raises `ValueError` for text that is no record."""
    record, traces = parse_object(text), []
    for file in items(record, "files"):
        ranges = tuple(span for talk in items(file, "conversations") for span in _ai_ranges(talk))
        if ranges and isinstance(path := dig(file, "path"), str):
            tool, revision = dig(record, "tool", "name"), dig(record, "vcs", "revision")
            models = (dig(talk, "contributor", "model_id") for talk in items(file, "conversations"))
            model = next(filter(None, models), None)
            traces.append(Trace(tool, revision, path.removeprefix("./"), ranges, model))
    return traces


def _ai_ranges(conversation: object) -> Iterator[Range]:
    for span in items(conversation, "ranges"):
        writer = dig(span, "contributor", "type") or dig(conversation, "contributor", "type")
        first, last = dig(span, "start_line"), dig(span, "end_line")
        if writer in ("ai", "mixed") and isinstance(first, int) and isinstance(last, int):
            yield first, last

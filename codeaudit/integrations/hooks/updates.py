"""The ref updates that git hands to pre-push and pre-receive, and the new work in them."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.pipeline import Pipeline
from codeaudit.git.repository import Repository, missing_object
from codeaudit.git.revisions import independent, span_beyond
from codeaudit.plumbing.text import decode, split_lines
from codeaudit.provenance.gather import gather_span
from codeaudit.provenance.notes import NOTES_REF
from codeaudit.provenance.signatures import Signatures
from codeaudit.provenance.statement import Work

_NOTHING_NEW = "The push brings no new commits."
_ID = "[0-9a-f]{40}|[0-9a-f]{64}"
_LINES = {
    "pre-receive": re.compile(f"(?P<old>{_ID}) (?P<new>{_ID}) (?P<ref>[^ ]+)"),
    # The local side is as the user typed it, such as `HEAD@{1 day ago}`.
    "pre-push": re.compile(f".+ (?P<new>{_ID}) (?P<ref>[^ ]+) (?P<old>{_ID})"),
}


class Update(Struct, frozen=True):
    ref: str
    old: str | None
    new: str | None
    """A new ref has no old id, and a deleted ref no new one."""


def parse_updates(hook: str, data: bytes) -> list[Update]:
    updates = []
    for line in filter(None, split_lines(decode(data))):
        if not (fields := _LINES[hook].fullmatch(line)):
            raise CodeauditError(f"this is no line that git gives a {hook} hook: {line[:200]!r}")
        old, new = (fields[side] if fields[side].strip("0") else None for side in ("old", "new"))
        updates.append(Update(fields["ref"], old, new))
    return updates


def pushed_tips(repository: Repository, updates: Sequence[Update]) -> dict[str, str]:
    """Map each pushed commit to its ref. Notes are no code, and a tag may hold no commit."""
    pushed = {f"{u.new}^{{}}": u for u in updates if u.new and not u.ref.startswith("refs/notes/")}
    found = repository.describe_objects(pushed)
    if absent := [update for name, update in pushed.items() if name not in found]:
        raise missing_object(str(absent[0].new))
    return {
        peeled: pushed[name].ref for name, (peeled, kind, _) in found.items() if kind == "commit"
    }


def new_work(
    repository: Repository,
    tips: dict[str, str],
    known: Sequence[str],
    signatures: Signatures,
    notes: str = NOTES_REF,
) -> list[Work]:
    """Return the work of each branch that brings commits beyond the known revisions."""
    spans = (
        span_beyond(repository, tip, known, f"the new commits of {tips[tip]}")
        for tip in independent(repository, list(tips))
    )
    return [gather_span(repository, span, signatures, notes) for span in spans if span]


def judge_push(pipeline: Pipeline, works: Sequence[Work], score: bool = True) -> Report:
    """A push is one change, however many refs and commits it has."""
    report = pipeline.together(works, score=score)
    if works:
        return report
    return replace(report, changes=[replace(report.changes[0], notices=[_NOTHING_NEW])])

"""The ref updates that git hands to pre-push and pre-receive. Each is one change."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.schema import Request
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import ChangeResult, Report, Verdict
from codeaudit.engine.pipeline import Pipeline
from codeaudit.engine.targets import choose_target
from codeaudit.git.defaults import Defaults
from codeaudit.git.gains import Gain, Held, Update, find_gains
from codeaudit.git.repository import Repository, missing_object
from codeaudit.plumbing.phrases import some
from codeaudit.plumbing.sequences import group_by, unique
from codeaudit.plumbing.text import decode, split_lines
from codeaudit.provenance.gather import gather, gather_span
from codeaudit.provenance.notes import NOTES_REF
from codeaudit.provenance.statement import Work

_NOTHING_NEW = "The push brings no new commits."
_ID = "[0-9a-f]{40}|[0-9a-f]{64}"
_LINES = {
    "pre-receive": re.compile(f"(?P<old>{_ID}) (?P<new>{_ID}) (?P<ref>[^ ]+)"),
    # The local side is as the user typed it, such as `HEAD@{1 day ago}`.
    "pre-push": re.compile(f".+ (?P<new>{_ID}) (?P<ref>[^ ]+) (?P<old>{_ID})"),
}
_WORST_FIRST = (None, Verdict.LIKELY_AI, Verdict.DECLARED, Verdict.NO_SIGNAL, Verdict.TOO_SMALL)


def parse_updates(hook: str, data: bytes) -> list[Update]:
    updates = []
    for line in filter(None, split_lines(decode(data))):
        if not (fields := _LINES[hook].fullmatch(line)):
            raise CodeauditError(f"this is no line that git gives a {hook} hook: {line[:200]!r}")
        old, new = (fields[side] if fields[side].strip("0") else None for side in ("old", "new"))
        updates.append(Update(fields["ref"], old, new))
    return updates


def peel(repository: Repository, updates: Sequence[Update]) -> list[Update]:
    """Keep the updates that may bring code, with the commits that their ids stand for."""
    updates = [u for u in updates if u.new and not u.ref.startswith("refs/notes/")]
    found = repository.describe_objects(f"{i}^{{}}" for u in updates for i in (u.old, u.new) if i)
    if absent := [update.new for update in updates if f"{update.new}^{{}}" not in found]:
        raise missing_object(str(absent[0]))
    commits = {name[:-3]: peeled for name, (peeled, kind, _) in found.items() if kind == "commit"}
    return [
        Update(u.ref, commits.get(u.old or ""), commits[u.new]) for u in updates if u.new in commits
    ]


class Delivery(Struct, frozen=True):
    """The updates of one push, and what the receiving side has already."""

    repository: Repository
    updates: Sequence[Update]
    held: Held
    notes: str = NOTES_REF

    @classmethod
    def at(
        cls,
        repository: Repository,
        updates: Sequence[Update],
        defaults: Defaults,
        prefixes: Sequence[str],
        request: Request,
    ) -> "Delivery":
        """`updates` are peeled, and `prefixes` name the refs that the receiving side has."""
        target = choose_target(repository, defaults, request) if updates else None
        branches = [*([target] if target else []), *defaults.upstream]
        settled = unique([*(branch.commit for branch in branches), *_overruled(repository)])
        refs = {f"refs/heads/{branch.name}" for branch in defaults.candidates}
        held = Held(target.commit if target else None, refs, settled, prefixes)
        return cls(repository, updates, held)

    @property
    def heads(self) -> list[str]:
        return unique(update.new for update in self.updates if update.new)

    def judge(self, pipeline: Pipeline, score: bool = True) -> Report:
        """The report has a change for each ref that gains something, the worst first."""
        found = find_gains(self.repository, self.updates, self.held)
        if not found:
            nothing = ChangeResult(self.repository.name, notices=[_NOTHING_NEW])
            return replace(pipeline.apart([]), changes=[nothing])
        gains = list(map(_joined, group_by(found, lambda g: (g.span.bases, g.span.head)).values()))
        signatures = pipeline.setup.signatures
        commits = unique(commit for gain in gains for commit in gain.commits)
        said = gather(self.repository, commits, signatures, self.notes)
        works = [Work(gain.span, {c: said[c] for c in gain.commits}) for gain in gains]
        report = pipeline.apart(works, score=score)
        results = list(report.changes)
        for index, gain in enumerate(gains):
            # A commit that the receiving side has already may declare the code in question.
            if score and gain.whole and results[index].findings:
                work = gather_span(self.repository, gain.whole, signatures, self.notes)
                if not (second := pipeline.apart([work]).changes[0]).findings:
                    results[index] = second
        failing = [gain.ref for gain, own in zip(gains, results, strict=True) if own.violations]
        results.sort(key=lambda own: (not own.violations, _WORST_FIRST.index(own.verdict)))
        report = replace(report, changes=results)
        if failing and len(self.updates) > 1:
            return report.with_notices(f"The refs that fail the policy: {some(failing)}.")
        return report

    def remember_overrule(self, report: Report) -> None:
        """Overruled commits stay so when they reach another branch, as by a forge's merge."""
        if report.violations:
            return
        tips = [c.commit for c in report.changes if c.overruled and c.flagged and c.commit]
        if tips:
            with suppress(OSError), _overruled_file(self.repository).open("a") as stream:
                stream.write("".join(f"{tip}\n" for tip in tips))


def _joined(same: Sequence[Gain]) -> Gain:
    """Refs that gain the same code are judged once."""
    refs = some(gain.ref for gain in same)
    return replace(same[0], ref=refs, span=replace(same[0].span, description=f"the push to {refs}"))


def _overruled_file(repository: Repository) -> Path:
    return repository.common_dir / "codeaudit-overruled"


def _overruled(repository: Repository) -> list[str]:
    """A commit on the list is gone if another hook refused its push."""
    try:
        listed = re.findall(f"(?m)^(?:{_ID})$", decode(_overruled_file(repository).read_bytes()))
    except OSError:
        return []
    return list(repository.describe_objects(listed))

"""What a policy would have done to recent changes, in a few lines."""

from collections import Counter
from collections.abc import Iterator
from textwrap import shorten

from codeaudit.core.results import Report
from codeaudit.plumbing.phrases import count, false_alarms

_EXAMPLES = 3
_SUBJECT = 50


def replay_lines(report: Report, enforces: bool) -> Iterator[str]:
    changes = [change for change in report.changes if not change.error]
    if unread := len(report.changes) - len(changes):
        cause = next(change.error for change in report.changes if change.error)
        yield f"{count(unread, 'change')} could not be replayed: {cause}"
    if not changes:
        yield "There is no past change to replay, so none would have failed."
        return
    failed = [change for change in changes if change.violations]
    advised = [change for change in changes if change.findings and not change.violations]
    yield f"Of the last {count(len(changes), 'change')}, {len(failed):,} would have failed."
    rules = Counter(title for c in failed for title in {v.rule.title for v in c.violations})
    yield from (f"  {number:>4,}  {title}" for title, number in sorted(rules.items()))
    if advised:
        others = "more " if failed else ""
        yield f"{len(advised):,} {others}would have had a finding, as advice only."
    if examples := (failed if enforces and failed else advised)[:_EXAMPLES]:
        yield "To see why, run `codeaudit scan` on one of the latest:"
        for change in examples:
            commit = str(change.commit)[:12]
            yield f"  {commit}^..{commit}  {shorten(change.subject, _SUBJECT, placeholder='…')}"
    if any(change.findings for change in changes):
        yield (
            f"A finding can be wrong: {false_alarms(report.rates)}. If people wrote these, "
            "run `codeaudit calibrate`."
        )
    if failed:
        yield "History holds neither pull requests' texts nor exemptions, which may excuse some."

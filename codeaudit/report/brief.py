"""What a hook prints: one line when all is well, and otherwise no more than fits a screen."""

from collections.abc import Iterator

from codeaudit.core.findings import Standing
from codeaudit.core.results import Report
from codeaudit.plumbing.phrases import count, line_ranges, sentences, some
from codeaudit.plumbing.sequences import group_by, unique
from codeaudit.report.curvature import curvature_lines
from codeaudit.report.wording import headline, remarks

_FILES = 3
_RANGES = 4
_REMARKS = 3
_WIDTH = 110


def brief(report: Report) -> Iterator[str]:
    """The reasons for a rejection follow these lines."""
    notes = [*curvature_lines(report)[:1], *remarks(report)]
    if (more := len(notes) - _REMARKS) > 0:
        notes[_REMARKS:] = [f"`codeaudit scan` has {count(more, 'further notice')}."]
    findings = [finding for change in report.changes for finding in change.findings]
    if not findings:
        yield sentences(_verdict(report), _skipped(report), *notes)
        return
    yield sentences(_verdict(report), _skipped(report))
    strongest = sorted((f.group for f in findings if f.group), key=lambda group: -group.score)
    files = group_by(strongest, lambda group: group.path)
    for path, groups in list(files.items())[:_FILES]:
        spans = sorted((group.start_line, group.end_line) for group in groups)
        place = f"  {path}, lines {line_ranges(spans[:_RANGES])}{', …' * (len(spans) > _RANGES)}"
        reasons = groups[0].evidence.reasons if groups[0].evidence else ()
        line = f"{place}. {reasons[0]}" if reasons else place
        yield (
            line if len(line) <= max(_WIDTH, len(place)) else f"{line[: max(_WIDTH, len(place))]}…"
        )
    others = f"{count(len(files) - _FILES, 'more file')}, and " if len(files) > _FILES else ""
    yield f"  `codeaudit scan` shows {others}the evidence."
    yield from notes
    if not report.violations:
        advice = (finding for finding in findings if finding.status is Standing.ADVICE)
        yield from unique(finding.remedies[0] for finding in advice if finding.remedies)[:1]


def _verdict(report: Report) -> str:
    """Each ref of a push is a change of its own, and the worst comes first."""
    first, *others = report.changes
    if not others:
        return headline(report)
    which = f"Of {len(report.changes):,} changes, none is worse than {first.description}."
    return sentences(which, headline(report))


def _skipped(report: Report) -> str:
    files = (file for change in report.changes for file in change.skipped if file.is_source)
    by_reason = group_by(files, lambda file: file.reason).items()
    return sentences(*(f"Skipped as {why}: {some(f.path for f in own)}." for why, own in by_reason))

"""The sentences that every format shares, and the defusing of untrusted text."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import astuple

from codeaudit.core.findings import (
    Arrival,
    Finding,
    Standing,
    Status,
)
from codeaudit.core.results import (
    ChangeResult,
    Declaration,
    ErrorRates,
    Report,
    Scope,
    Verdict,
)
from codeaudit.plumbing.phrases import (
    count,
    false_alarms,
    misses,
    percent,
    sentences,
    some,
    strength,
)
from codeaudit.plumbing.sequences import group_by, unique
from codeaudit.report.overview import before_ai, overview, place

ARRIVALS = {
    Arrival.REVIEWED: "with a Reviewed-by",
    Arrival.MERGED: "by a merge or pull request",
    Arrival.DIRECT: "with no sign of a review or a merge",
}
# Controls, direction overrides, line separators, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_NOTICES_SHOWN = 30
_REMEDIES_SHOWN = 4
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##)(?=\[)")


def printable(text: str) -> str:
    """Make one line that a terminal shows and does not obey."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def shown_code(lines: Iterable[str]) -> str:
    return textwrap.dedent("\n".join(printable(line.expandtabs(4)) for line in lines))


def without_workflow_commands(output: str) -> str:
    """A CI runner obeys `::` at the start of a line, and `##[` anywhere."""
    return _WORKFLOW_COMMAND.sub(r"\1\2 ", output)


def verdict_sentence(change: ChangeResult, rates: ErrorRates) -> str:
    scored = count(change.lines, "scored line")
    ignored = sum(group.lines for group in change.groups if group.status is Status.IGNORED)
    if change.out_of_time:
        return "Out of time: declarations were checked, but the code was not scored."
    match change.verdict:
        case None:
            return f"Could not scan: {change.error}"
        case Verdict.LIKELY_AI:
            flagged = sum(g.lines for g in change.groups if g.status is Status.UNDECLARED)
            return sentences(
                f"Likely AI-written, and not declared: {flagged:,} of {scored}; "
                f"{false_alarms(rates)}.",
                strength(change.rarity, change.tipped_by),
            )
        case Verdict.DECLARED:
            agents = some(found.agent for found in change.declarations)
            if not change.groups:
                return f"Declared as AI-written ({agents}); no code was scored."
            if ignored:
                return f"Declared in part ({agents}); {ignored:,} more of {scored} were set aside."
            return f"Declared as AI-written ({agents}), with no undeclared finding in {scored}."
        case Verdict.NO_SIGNAL if ignored:
            return f"No finding left: {ignored:,} of {scored} were flagged, and set aside."
        case Verdict.TOO_SMALL if not change.groups:
            return "Nothing to score: no new code in a supported language."
        case Verdict.TOO_SMALL:
            return f"Too small to judge: {scored}, and a verdict needs 10."
        case Verdict.NO_SIGNAL:
            return f"No signal of AI-written code in {scored}; {misses(rates, change.lines)}."


def headline(report: Report) -> str:
    return _unsupported_sentence(report) + _verdict_sentences(report)


def _unsupported_sentence(report: Report) -> str:
    """A verdict on the lesser part of the code must not pass for one on all of it."""
    by_language: Counter[str] = Counter()
    for change in report.changes:
        for file in change.skipped:
            if file.language and file.lines:
                by_language[file.language] += file.lines
    unscored, scored = by_language.total(), sum(change.lines for change in report.changes)
    if unscored <= scored:
        return ""
    names = some(name for name, _ in by_language.most_common())
    share, verb = "Most" if scored else "All", "is" if len(by_language) == 1 else "are"
    return (
        f"{share} of this code is in {names}, which {verb} not scored "
        f"({unscored:,} of {count(unscored + scored, 'line')}). "
    )


def _verdict_sentences(report: Report) -> str:
    if report.scope is Scope.TREES:
        return _audit_sentences(report)
    if report.scope is Scope.CHANGE:
        return verdict_sentence(report.changes[0], report.rates)
    found = sum(change.verdict is Verdict.LIKELY_AI for change in report.changes)
    commits = count(len(report.changes), "commit")
    return (
        f"Likely AI-written, and not declared: {found:,} of {commits}; "
        f"{false_alarms(report.rates)}."
    )


def _audit_sentences(report: Report) -> str:
    lines, estimate, _ = overview(report.changes)
    failed = sum(bool(change.error) for change in report.changes)
    start = f"Incomplete: {count(failed, 'tree')} could not be audited. " if failed else ""
    if not lines.scored:
        return start.strip() or "Nothing to score: no code in a supported language."
    statuses = Counter(group.status for change in report.changes for group in change.groups)
    new, accepted = count(statuses[Status.UNDECLARED], "new finding"), statuses[Status.BASELINED]
    old = before_ai(report.changes)
    by_chance = (
        0 < lines.inferred <= report.rates.false_alarms * (lines.scored - lines.declared - old)
    )
    return (
        f"{start}Of {count(lines.scored, 'scored line')}, {percent(lines.share(lines.declared))} "
        f"are declared as AI-written, and {percent(lines.share(lines.inferred))} are likely "
        f"AI-written and not declared; {false_alarms(report.rates)}. Corrected for misses and "
        f"false alarms, the AI share is about {percent(estimate.share)} (90% interval: "
        f"{percent(estimate.low)} to {percent(estimate.high)})."
        + (f" {old:,} of the lines are older than coding assistants." if old else "")
        + (" False alarms alone could give that many findings." if by_chance else "")
        + (f" Since the baseline: {new}, beside {accepted:,} accepted." if accepted else "")
    )


def subject(report: Report) -> str:
    if report.scope is Scope.COMMITS:
        return count(len(report.changes), "commit")
    if len(report.changes) > 1:
        return f"{len(report.changes):,} repositories"
    return report.changes[0].description


def failures(report: Report) -> list[str]:
    return [f"{change.description}: {change.error}" for change in report.changes if change.error]


def remarks(report: Report) -> list[str]:
    """List the notices that do not merely repeat what was declared."""
    lines = list(report.notices)
    for change in report.changes:
        lines += [f"Overruled: {change.overruled}"] if change.overruled else []
        lines += change.notices
        advice = (f for f in change.all_findings if not f.group and f.status is Standing.ADVICE)
        lines += [f"{f.path}: {f.message}" if f.path else f.message for f in advice]
    return unique(lines)


def notices(report: Report) -> list[str]:
    """List all that a reader should know besides the findings about code."""
    lines = remarks(report)
    # An audit has a table of its agents.
    listed = (change for change in report.changes if not change.summary)
    if declared := [found for change in listed for found in change.declarations]:
        lines.insert(0, f"Declared: {_declarations(declared)}.")
    if weak := [found for change in report.changes for found in change.weak_signals]:
        lines.insert(0, f"Weak signals, which declare nothing: {_declarations(weak)}.")
    if (more := len(lines) - _NOTICES_SHOWN) > 0:
        lines[_NOTICES_SHOWN:] = [f"{count(more, 'further notice')}: see --format json."]
    return lines


def _declarations(declarations: Iterable[Declaration]) -> str:
    return some(
        f"{found.agent} ({found.source}{f' of {found.commit[:12]}' if found.commit else ''})"
        for found in declarations
    )


def skipped_lines(report: Report) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    others = set()
    for change in report.changes:
        for file in change.skipped:
            if file.is_source:
                by_reason.setdefault(file.reason, []).append(place(report, change, file.path))
            else:
                others.add(place(report, change, file.path))
    lines = [f"{reason}: {some(paths)}" for reason, paths in sorted(by_reason.items())]
    return [*lines, f"not source code: {count(len(others), 'file')}"] if others else lines


def rejection(report: Report) -> Iterator[str]:
    """Say why the policy fails, and what to do about it."""
    for rule, findings in group_by(report.violations, lambda finding: finding.rule).items():
        yield f"Rejected: {rule.rejection.format(some(map(_whereabouts, findings)))}"
        remedies = unique(remedy for finding in findings for remedy in finding.remedies)
        yield from remedies[:_REMEDIES_SHOWN]
        if len(remedies) > _REMEDIES_SHOWN:
            yield "There are more such steps, which the next run will name."
    for message, url in unique(astuple(c.guidance) for c in report.changes if c.violations):
        yield from filter(None, (message, url and f"The project's policy: {url}"))


def _whereabouts(finding: Finding) -> str:
    if finding.path and finding.detail:
        return f"{finding.path} ({finding.detail})"
    return finding.path or finding.detail or "this repository"


def finding_message(finding: Finding) -> str:
    if not finding.group or not (curvature := finding.group.curvature):
        return finding.message
    among = "" if curvature.percentile is None else f", human percentile {curvature.percentile}"
    return f"{finding.message} Curvature {curvature.value:+.2f}{among}."

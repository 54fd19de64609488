"""The sentences that every format shares, and the defusing of untrusted text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from codeaudit.core.changes import Range
from codeaudit.core.results import (
    Breach,
    ChangeResult,
    Declaration,
    ErrorRates,
    Evidence,
    Group,
    Report,
    Status,
    Verdict,
)
from codeaudit.report.overview import overview, place

NO_PROOF = "A score is statistical evidence about code, never proof about a person."

# Controls, direction overrides, line separators, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_NAMES_SHOWN = 5
_NOTICES_SHOWN = 30
_WORKFLOW_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##)(?=\[)")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def without_workflow_commands(output: str) -> str:
    """A CI runner obeys `::` at the start of a line, and `##[` anywhere."""
    return _WORKFLOW_COMMAND.sub(r"\1\2 ", output)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str]) -> str:
    """The first few, and how many more there are."""
    unique = list(dict.fromkeys(names))
    more = len(unique) - _NAMES_SHOWN
    return ", ".join(unique[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def percent(rate: float) -> str:
    if 0 < rate < 0.0001:
        return "<0.01%"
    if 0.99 < rate < 1:
        return f"{min(rate, 0.999):.1%}"
    return f"{rate * 100:.2g}%" if rate < 0.1 else f"{rate:.0%}"


def line_ranges(ranges: Iterable[Range]) -> str:
    return ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in ranges)


def false_alarms(rates: ErrorRates) -> str:
    return f"about {percent(rates.false_alarms)} of human-written {rates.unit} get such a finding"


def verdict_sentence(change: ChangeResult, rates: ErrorRates) -> str:
    scored = count(change.lines, "scored line")
    ignored = sum(group.lines for group in change.groups if group.status is Status.IGNORED)
    if change.out_of_time:
        return "Out of time: declarations were checked, but the code was not scored."
    match change.verdict:
        case None:
            return f"Could not scan: {change.error}"
        case Verdict.LIKELY_AI:
            flagged = sum(group.lines for group, _ in change.findings)
            return (
                f"Likely AI-written, and not declared: {flagged:,} of {scored}; "
                f"{false_alarms(rates)}."
            )
        case Verdict.DECLARED:
            agents = some(found.agent for found in change.declarations)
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
            return (
                f"No signal of AI-written code in {scored}; "
                f"about {percent(1 - rates.recall)} of AI-written changes go unnoticed."
            )


def headline(report: Report) -> str:
    """The whole report in brief."""
    if report.command == "audit":
        return _audit_sentences(report)
    if report.command != "history":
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
    by_chance = 0 < lines.share(lines.inferred) <= report.rates.false_alarms
    return (
        f"{start}Of {count(lines.scored, 'scored line')}, {percent(lines.share(lines.declared))} "
        f"are declared as AI-written, and {percent(lines.share(lines.inferred))} are likely "
        f"AI-written and not declared; {false_alarms(report.rates)}. Corrected for misses and "
        f"false alarms, the AI share is about {percent(estimate.share)} (90% interval: "
        f"{percent(estimate.low)} to {percent(estimate.high)})."
        + (" False alarms alone could give that many findings." if by_chance else "")
        + (f" Since the baseline: {new}, beside {accepted:,} accepted." if accepted else "")
    )


def subject(report: Report) -> str:
    """What the report is about."""
    if report.command == "history":
        return count(len(report.changes), "commit")
    if len(report.changes) > 1:
        return f"{len(report.changes):,} repositories"
    return report.changes[0].description


def failures(report: Report) -> list[str]:
    return [f"{change.description}: {change.error}" for change in report.changes if change.error]


def notices(report: Report) -> list[str]:
    """All that a reader should know besides the findings."""
    lines = list(report.notices)
    for change in report.changes:
        lines += [f"Overruled: {change.overruled}"] if change.overruled else []
        lines += change.notices
    if declared := [found for change in report.changes for found in change.declarations]:
        lines.insert(0, f"Declared: {_declarations(declared)}.")
    if weak := [found for change in report.changes for found in change.weak_signals]:
        lines.insert(0, f"Weak signals, which declare nothing: {_declarations(weak)}.")
    lines = list(dict.fromkeys(lines))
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
    for change in report.changes:
        for file in change.skipped:
            by_reason.setdefault(file.reason, []).append(place(report, change, file.path))
    return [f"{reason}: {some(paths)}" for reason, paths in sorted(by_reason.items())]


def rejection(report: Report) -> Iterator[str]:
    """Why the policy fails, and what to do about it."""
    declared, undeclared, unscored, config = (
        [found for found in report.violations if found.kind is kind] for kind in Breach
    )
    if declared:
        where = some(found.path for found in declared if found.path) or "this repository"
        yield f"Rejected: the policy accepts no AI-written code in {where}, and some is declared."
        yield "If the declaration is a mistake, correct it; otherwise ask a maintainer."
    if undeclared:
        where = some(found.path or "" for found in undeclared)
        yield f"Rejected: likely AI-written code that is not declared, in {where}."
    if undeclared and report.command == "audit":
        yield "A finding can be wrong. Once reviewed, accept the findings with --save-baseline."
    elif undeclared:
        besides = f", or {report.how_to_declare}" if report.how_to_declare else ""
        banned = " This policy rejects declared code too." if report.fail_on == "any" else ""
        yield (
            "To declare: add the trailer 'Assisted-by: AI (name of the tool)' to the message of "
            f"the commit that adds the code{besides}.{banned}"
        )
        yield (
            "To dispute: a finding can be wrong. If no AI wrote this, do not declare it; "
            f"{report.how_to_overrule}."
        )
    if unscored:
        where = some(f"{found.path} ({found.detail})" for found in unscored)
        yield f"Rejected: source that could not be scored: {where}."
        yield f"Split it, repair it, or have it excluded first; {report.how_to_overrule}."
    yield from (f"Rejected: invalid settings: {found.detail}" for found in config)


def finding_message(group: Group, evidence: Evidence, rates: ErrorRates) -> str:
    reasons = f" Strongest signs: {'; '.join(evidence.reasons)}." if evidence.reasons else ""
    return (
        f"Lines {line_ranges(group.ranges)} are likely AI-written, and not declared "
        f"(score {group.score:.2f}); {false_alarms(rates)}.{reasons}{_curvature(group)}"
    )


def _curvature(group: Group) -> str:
    if not (found := group.curvature):
        return ""
    among = "" if found.percentile is None else f", human percentile {found.percentile}"
    return f" Curvature {found.value:+.2f}{among}."

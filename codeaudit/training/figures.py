"""Error rates as Markdown tables, for `eval` and the model card."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

from codeaudit.training.outcomes import (
    AS_COMMITTED,
    Outcome,
    auroc,
    flagged_share,
    labelled,
    recall_at_one_percent,
    reliability,
)
from codeaudit.training.table import TODAY
from codeaudit.training.thresholds import SIZE_BANDS

_HUMAN_LABELS = ("human", *TODAY)
_COLUMNS = (
    " / ".join(("AI", *_HUMAN_LABELS)),
    "AUROC",
    "Recall at 1%",
    "Recall",
    *(f"Alarms, {label}" for label in _HUMAN_LABELS),
)
_WORST_OWNER_COMMITS = 50


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def share(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.{2 if value < 0.1 else 1}%}"


def describe(outcomes: Sequence[Outcome]) -> str:
    committed = [outcome for outcome in outcomes if outcome.scenario == AS_COMMITTED]
    by_language = _split(committed, lambda outcome: [outcome.row.language])
    by_size = _split(sorted(committed, key=lambda it: it.lines), lambda it: [_size_band(it.lines)])
    by_agent = _split(labelled(committed, "ai"), lambda outcome: [outcome.row.agent])
    tables = [
        _rates("Language", {**dict(sorted(by_language.items())), "all": committed}),
        _worst_owner(committed),
        _rates("Scored lines", by_size),
        _rates("Scenario", _split(outcomes, lambda outcome: [outcome.scenario])),
        _rates("Kind of code", _split(committed, lambda outcome: outcome.traits)),
        markdown_table(
            ("Agent", "Commits", "Recall"),
            (
                (agent, f"{len(its):,}", share(flagged_share(its)))
                for agent, its in sorted(by_agent.items(), key=lambda item: -len(item[1]))
            ),
        ),
        _reliability(committed),
    ]
    return "\n".join(filter(None, tables))


def _size_band(lines: int) -> str:
    band = max(bisect_right(SIZE_BANDS, lines), 1)
    if band == len(SIZE_BANDS):
        return f"{SIZE_BANDS[-1]} or more"
    return f"{f'{SIZE_BANDS[band - 1]} to' if band > 1 else 'up to'} {SIZE_BANDS[band] - 1}"


def _worst_owner(outcomes: Sequence[Outcome]) -> str:
    owners = _split(labelled(outcomes, *_HUMAN_LABELS), lambda it: [it.row.owner]).values()
    if not (rates := [flagged_share(its) for its in owners if len(its) >= _WORST_OWNER_COMMITS]):
        return ""
    return (
        f"Of {len(rates)} owners with {_WORST_OWNER_COMMITS} or more such human commits, "
        f"{rates.count(0)} have no alarm, and the worst has {share(max(rates))}.\n"
    )


def _split(
    outcomes: Sequence[Outcome], names: Callable[[Outcome], Iterable[str]]
) -> dict[str, list[Outcome]]:
    parts: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        for name in names(outcome):
            parts.setdefault(name, []).append(outcome)
    return parts


def _rates(title: str, parts: dict[str, list[Outcome]]) -> str:
    rows = []
    for name, outcomes in parts.items():
        ai, *human = classes = [labelled(outcomes, label) for label in ("ai", *_HUMAN_LABELS)]
        today = labelled(outcomes, *TODAY) or human[0]
        area = auroc(ai, today)
        rates = (recall_at_one_percent(ai, today), *map(flagged_share, classes))
        counts = " / ".join(f"{len(its):,}" for its in classes)
        rows.append((name, counts, "-" if math.isnan(area) else f"{area:.3f}", *map(share, rates)))
    return markdown_table((title, *_COLUMNS), rows) if rows else ""


def _reliability(outcomes: Sequence[Outcome]) -> str:
    if not (bands := reliability(outcomes)):
        return ""
    error = sum(abs(score - ai) * weight for score, ai, weight in bands)
    return (
        markdown_table(
            ("Mean score", *(f"{score:.2f}" for score, _, _ in bands)),
            [("Share that is AI", *(f"{ai:.2f}" for _, ai, _ in bands))],
        )
        + f"\nWith both classes weighed equally, the expected calibration error is {error:.3f}.\n"
    )

"""Judge labelled commits as `scan` would: as they were committed, and in harder scenarios."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs

from codeaudit.config.schema import Settings
from codeaudit.core.changes import Change, to_lines
from codeaudit.core.errors import CodeauditError
from codeaudit.detection.detector import Assessment, Detector
from codeaudit.detection.header import ModelFile
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import group_by
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs
from codeaudit.training.clones import Clones, labelled_changes
from codeaudit.training.figures import describe
from codeaudit.training.formatters import FORMATTERS, can_format, format_files
from codeaudit.training.outcomes import AS_COMMITTED, Outcome
from codeaudit.training.pasting import HOST_LINES, long_functions, paste
from codeaudit.training.rewrites import (
    Files,
    rename_identifiers,
    revise_lines,
    shorten,
    strip_comments,
)
from codeaudit.training.sweeps import sweep_scenarios
from codeaudit.training.table import Row, by_repository
from codeaudit.training.traits import traits_of

PASTED = "one AI function in 300 human lines (found and located)"
_JOINED = 10
_DONORS_A_REPOSITORY = 100
# Each altered commit is parsed a dozen times, so a repository gives only this many of a label.
_ALTERED_A_LABEL = 15

Labelled = list[tuple[Row, Files]]


@dataclass(slots=True)
class Donors:
    """By language: AI functions to paste into human changes, and human lines to revise AI ones."""

    functions: dict[str, list[str]] = field(default_factory=dict)
    lines: dict[str, list[str]] = field(default_factory=dict)


def evaluate(
    rows: Sequence[Row],
    clones: Clones,
    settings: Settings,
    robustness: bool,
    seed: int,
    progress: Progress,
) -> list[Outcome]:
    repositories = list(by_repository(rows).values())
    detector = Detector.of(ModelFile.at(settings.model))
    outcomes, donors = [], Donors()
    work = partial(_as_committed, clones=clones, detector=detector, seed=seed)
    done = run_jobs(work, repositories, settings.jobs)
    for found, its_donors in progress(done, len(repositories), "Judging commits"):
        outcomes += found
        for pool, part in (
            (donors.functions, its_donors.functions),
            (donors.lines, its_donors.lines),
        ):
            for language, texts in part.items():
                pool.setdefault(language, []).extend(texts[:_DONORS_A_REPOSITORY])
    if robustness:
        harder = partial(_rewritten, clones=clones, detector=detector, seed=seed, donors=donors)
        rewritten = run_jobs(harder, repositories, settings.jobs)
        for found in progress(rewritten, len(repositories), "Judging altered commits"):
            outcomes += found
    return outcomes


def _judge(
    detector: Detector, scenario: str, changes: Labelled
) -> list[tuple[Outcome, Assessment]]:
    results = detector.assess([Change(files) for _, files in changes], with_evidence=False)
    return [
        (Outcome(row, scenario, result.lines, result.score, result.flagged), result)
        for (row, _), result in zip(changes, results, strict=True)
    ]


def _as_committed(
    rows: list[Row], clones: Clones, detector: Detector, seed: int
) -> tuple[list[Outcome], Donors]:
    draw = random.Random(f"{seed} {rows[0].repo}")
    changes = list(labelled_changes(clones.open(rows[0].repo), rows))
    outcomes = [
        replace(outcome, traits=traits_of(files))
        for (outcome, _), (_, files) in zip(
            _judge(detector, AS_COMMITTED, changes), changes, strict=True
        )
    ]
    drawn = set(_to_alter(rows, draw))
    some = [(row, files) for row, files in changes if row in drawn]
    scenarios = {
        "cut to 10 to 20 lines": [(row, shorten(files, draw)) for row, files in some],
        "ten commits as one change": list(_joined(some)),
    }
    for name, altered in scenarios.items():
        outcomes += [outcome for outcome, _ in _judge(detector, name, altered)]

    donors = Donors()
    for row, files in draw.sample(changes, len(changes)):
        if row.label == "ai":
            donors.functions.setdefault(row.language, []).extend(list(long_functions(files))[:1])
        elif line := split_lines(files[0].text)[
            draw.choice(list(to_lines(files[0].added))) - 1
        ].strip():
            donors.lines.setdefault(row.language, []).append(line)
    return outcomes, donors


def _to_alter(rows: list[Row], draw: random.Random) -> list[Row]:
    cohorts = group_by(rows, lambda row: (row.language, row.label)).values()
    return [row for its in cohorts for row in draw.sample(its, min(len(its), _ALTERED_A_LABEL))]


def _joined(changes: Labelled) -> Iterator[tuple[Row, Files]]:
    cohorts: dict[tuple[str, str], Files] = {}
    counts: dict[tuple[str, str], int] = {}
    for row, files in changes:
        cohort = (row.language, row.label)
        cohorts.setdefault(cohort, []).extend(files)
        counts[cohort] = counts.get(cohort, 0) + 1
        if counts[cohort] % _JOINED == 0:
            yield row, cohorts.pop(cohort)


def _rewritten(
    rows: list[Row], clones: Clones, detector: Detector, seed: int, donors: Donors
) -> list[Outcome]:
    draw = random.Random(f"{seed} {rows[0].repo}")
    changes = list(labelled_changes(clones.open(rows[0].repo), _to_alter(rows, draw)))
    revisable = [
        (row, files) for row, files in changes if row.label == "ai" and row.language in donors.lines
    ]
    scenarios = {
        "comments stripped": [(row, strip_comments(files, draw)) for row, files in changes],
        "identifiers renamed": [(row, rename_identifiers(files, draw)) for row, files in changes],
    }
    scenarios |= sweep_scenarios(changes, draw)
    for count in (2, 4):
        scenarios[f"{count} lines in 40 revised"] = [
            (row, revise_lines(files, draw, donors.lines[row.language], count))
            for row, files in revisable
        ]
    for language in sorted({row.language for row in rows if can_format(row.language)}):
        before = [(row, files) for row, files in changes if row.language == language]
        after = iter(format_files([file for _, files in before for file in files], language))
        scenarios[f"formatted ({language})"] = [
            (row, [next(after) for _ in files]) for row, files in before
        ]
    outcomes = [
        outcome
        for name, altered in scenarios.items()
        for outcome, _ in _judge(detector, name, altered)
    ]
    return outcomes + list(_pasted(detector, changes, donors, draw))


def _pasted(
    detector: Detector, changes: Labelled, donors: Donors, draw: random.Random
) -> Iterator[Outcome]:
    """Human commits are joined until they have enough lines to hide a function in."""
    hosts: dict[str, Files] = {}
    for row, files in changes:
        if row.label == "ai" or _added_lines(files) > 1.5 * HOST_LINES:
            continue
        host = hosts.setdefault(row.language, [])
        host += [structs.replace(file, path=f"{row.commit}/{file.path}") for file in files]
        if _added_lines(host) < HOST_LINES:
            continue
        if pasted := paste(hosts.pop(row.language), donors.functions.get(row.language, ()), draw):
            mixed, path, landed = pasted
            ((outcome, result),) = _judge(detector, PASTED, [(replace(row, label="ai"), mixed)])
            flagged = (group for group in result.groups if group.flagged and group.path == path)
            located = sum(line in landed for group in flagged for line in to_lines(group.ranges))
            yield replace(outcome, flagged=located >= len(landed) / 2)


def _added_lines(files: Files) -> int:
    return sum(last - first + 1 for file in files for first, last in file.added)


def summarise(
    rows: Sequence[Row], outcomes: Sequence[Outcome], settings: Settings, robustness: bool
) -> str:
    judged = [outcome.row for outcome in outcomes if outcome.scenario == AS_COMMITTED]
    if not judged:
        raise CodeauditError("the clones hold none of the listed commits")
    text = (
        f"Model {ModelFile.at(settings.model).header.id} on {len(judged):,} commits of "
        f"{len({row.owner for row in judged}):,} owners. Of the {len(rows):,} listed, "
        f"{len(rows) - len(judged):,} were not in the clones or added no new code.\n\n"
    )
    languages = sorted({row.language for row in judged}.intersection(FORMATTERS))
    if robustness and (
        absent := [FORMATTERS[name][0] for name in languages if not can_format(name)]
    ):
        text += f"Not installed, so not measured: {', '.join(absent)}.\n\n"
    return text + describe(outcomes)

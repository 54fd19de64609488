"""Score and explain whole files. The results are plain lists, ready for the cache or a pipe."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeaudit.core.changes import FileChange, Range
from codeaudit.detection.features.batch import GroupedFile
from codeaudit.detection.features.extract import batches, extract_features, extract_groups
from codeaudit.detection.model import load_model
from codeaudit.detection.reasons import Contributions
from codeaudit.languages.groups import CodeGroup
from codeaudit.languages.parsing import ParsedFile, parse

ScoredGroup = tuple[Sequence[Range], int, list[float]]
"""Ranges, lines that are not blank, and logits."""

GroupsOfFile = tuple[FileChange, list[tuple[Range, ...]]]

# Explaining usually follows scoring in the same process, and parsing is most of its cost.
_just_parsed: dict[FileChange, ParsedFile] = {}


def score_files(files: Sequence[FileChange], model_path: Path) -> list[list[ScoredGroup] | None]:
    """None for a file that is nested too deeply."""
    model = load_model(model_path)
    _just_parsed.clear()
    scored: list[list[ScoredGroup] | None] = []
    for batch in batches(files):
        extraction = extract_groups(batch)
        _just_parsed.update(extraction.parsed)
        features = extract_features(extraction.batch) if extraction.batch else None
        logits = iter(model.score(features).round(5).tolist() if features else [])
        scored += [
            None if groups is None else [(g.ranges, g.lines, next(logits)) for g in groups]
            for groups in extraction.groups
        ]
    return scored


def regroup(file: FileChange, groups: list[tuple[Range, ...]]) -> GroupedFile:
    """A file's parse, with only some of its groups."""
    added = tuple(span for ranges in groups for span in ranges)
    parsed = _just_parsed.get(file) or parse(replace(file, added=added))
    return parsed, [CodeGroup(ranges, 0) for ranges in groups]


def explain_files(files: Sequence[GroupsOfFile], model_path: Path) -> list[list[list[str]]]:
    """The reasons for each given group of each file."""
    lexicon = load_model(model_path).lexicon
    remaining, explained = iter(files), []
    for batch in batches(file for file, _ in files):
        grouped = [regroup(*next(remaining)) for _ in batch]
        contributions = Contributions(lexicon, grouped)
        reasons = map(contributions.reasons, range(len(contributions.family_totals)))
        explained += [[next(reasons) for _ in groups] for _, groups in grouped]
    return explained

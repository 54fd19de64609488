"""Score and explain files with one model, in this process."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from codeaudit.core.changes import FileChange, Range
from codeaudit.detection.contributions import Contributions
from codeaudit.detection.features.batch import GroupedFile
from codeaudit.detection.features.extract import batches, extract_groups
from codeaudit.detection.header import ModelFile
from codeaudit.detection.model import load_model
from codeaudit.detection.reasons import reasons
from codeaudit.languages.groups import CodeGroup
from codeaudit.languages.parsing import ParsedFile, parse
from codeaudit.plumbing.text import split_lines

ScoredGroup = tuple[tuple[Range, ...], int, list[float]]
"""A group has its ranges, its number of lines that are not blank, and its logits."""

Choice = tuple[FileChange, Sequence[tuple[Range, ...]]]
"""A choice is a file, and the ranges of some of its groups."""


class Scorer:
    """It keeps the parses of the last files scored, since parsing is most of explaining."""

    def __init__(self, model: ModelFile) -> None:
        self._model = model
        self._parses: dict[FileChange, ParsedFile] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Scorer, (self._model,)

    def score(self, files: Sequence[FileChange]) -> list[list[ScoredGroup] | None]:
        """A file that is nested too deeply gets None."""
        model, self._parses = load_model(self._model), {}
        scored: list[list[ScoredGroup] | None] = []
        for batch in batches(files):
            extraction = extract_groups(batch)
            self._parses |= extraction.parsed
            logits = iter(model.logits(extraction.batch) if extraction.batch else [])
            scored += [
                None if groups is None else [(g.ranges, g.lines, next(logits)) for g in groups]
                for groups in extraction.groups
            ]
        return scored

    def explain(self, choices: Sequence[Choice]) -> list[list[tuple[str, ...]]]:
        """Return the reasons for each chosen group of each file."""
        remaining, explained = iter(choices), []
        for files in batches(file for file, _ in choices):
            batch = [next(remaining) for _ in files]
            contributions, places = self.contributions(batch), count()
            for file, groups in batch:
                text = split_lines(file.text)
                explained.append([reasons(contributions, next(places), text) for _ in groups])
        return explained

    def contributions(self, choices: Sequence[Choice]) -> Contributions:
        return Contributions(load_model(self._model).lexicon, list(map(self._regroup, choices)))

    def _regroup(self, choice: Choice) -> GroupedFile:
        file, groups = choice
        added = tuple(span for ranges in groups for span in ranges)
        parsed = self._parses.get(file) or parse(replace(file, added=added))
        return parsed, [CodeGroup(ranges, 0) for ranges in groups]

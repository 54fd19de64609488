"""One group of each listed commit.

The two tables are random draws, owner by owner, from the model's training and test commits.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from codeaudit.core.changes import FileChange, Range
from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.passages import passage_of
from codeaudit.detection.features.extract import extract_groups
from codeaudit.languages.groups import MIN_LINES
from codeaudit.plumbing.text import split_lines
from codeaudit.training.clones import Clones, labelled_changes
from codeaudit.training.table import Row, read_table

TRAINING = Path(__file__).with_name("training_commits.tsv")
TEST = Path(__file__).with_name("test_commits.tsv")


@dataclass(frozen=True, slots=True)
class Sample:
    row: Row
    file: FileChange
    ranges: tuple[Range, ...]

    @property
    def is_ai(self) -> bool:
        return self.row.label == "ai"

    @property
    def passage(self) -> Passage:
        return passage_of(split_lines(self.file.text), self.ranges)


def commit_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--clones",
        type=partial(Clones, remote="https://github.com/{owner}/{name}.git"),
        default="../clones/{owner}/{name}.git",
    )
    return parser


def sample_groups(table: Path, clones: Clones, labels: Sequence[str], count: int) -> list[Sample]:
    """`count` of each label, in turns. A smaller sample is the start of a larger one."""
    rows = read_table(table)
    streams = [_groups([row for row in rows if row.label == label], clones) for label in labels]
    return [sample for turn in islice(zip(*streams, strict=False), count) for sample in turn]


def _groups(rows: list[Row], clones: Clones) -> Iterator[Sample]:
    for row in rows:
        for _, files in labelled_changes(clones.open(row.repo), [row]):
            samples = [
                Sample(row, file, group.ranges)
                for file, groups in zip(files, extract_groups(files).groups, strict=True)
                for group in groups or ()
                if group.lines >= MIN_LINES
            ]
            if samples:
                yield random.Random(row.commit).choice(samples)

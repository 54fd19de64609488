"""Tables of labelled commits."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.languages.registry import FAMILIES
from codeaudit.plumbing.files import replacing
from codeaudit.plumbing.sequences import group_by
from codeaudit.plumbing.text import decode, split_lines

LABELS = ("ai", "human", "recent", "unverified", "modern", "presumed")
BY_AI = ("ai", "presumed")
UNCERTAIN = ("unverified", "presumed")
"""Commits with these labels are trained on, but set no threshold and enter no figure."""
TODAY = ("recent", "modern")
"""The labels of the code that people write today, on which the promise is measured."""
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REPOSITORY = re.compile(r"\w[\w.-]*/(?!\.\.?$)[\w.-]+")


@dataclass(frozen=True, slots=True)
class Row:
    repo: str
    commit: str
    language: str
    label: str
    agent: str = "-"

    @property
    def owner(self) -> str:
        return self.repo.partition("/")[0].lower()


def _lines(path: Path) -> list[tuple[int, str]]:
    numbered = enumerate(split_lines(decode(path.read_bytes())), 1)
    return [(number, line) for number, line in numbered if line.strip()]


def column_names(path: Path) -> list[str]:
    header = next(csv.reader((line for _, line in _lines(path)), delimiter="\t"), [])
    return [name.strip().lower() for name in header]


def read_records(path: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each record of a tab-separated file, and where it stands, for error messages."""
    names, lines = column_names(path), _lines(path)[1:]
    if absent := [name for name in required if name not in names]:
        raise CodeauditError(f"{path} needs tab-separated columns named {', '.join(absent)}")
    reader = csv.DictReader((line for _, line in lines), names, delimiter="\t", restval="")
    for record in reader:
        place = f"{path}, line {lines[reader.line_num - 1][0]}"
        values = {name: value.strip() for name, value in record.items() if name}
        if not _REPOSITORY.fullmatch(values["repo"]):
            raise CodeauditError(f"{place}: '{values['repo']}' is not OWNER/NAME")
        yield place, values


def read_table(path: Path) -> list[Row]:
    rows = []
    for place, record in read_records(path, ("repo", "commit", "language", "label")):
        words = (record[name].lower() for name in ("commit", "language", "label"))
        row = Row(record["repo"], next(words), next(words), next(words), record.get("agent") or "-")
        if not _COMMIT.fullmatch(row.commit):
            raise CodeauditError(f"{place}: '{record['commit']}' is not a full commit id")
        for value, known in ((row.label, LABELS), (row.language, FAMILIES)):
            if value not in known:
                raise CodeauditError(f"{place}: '{value}' is not one of {', '.join(known)}")
        rows.append(row)
    return rows


def in_languages(rows: Iterable[Row], languages: Sequence[str]) -> list[Row]:
    """With no language named, all rows."""
    if chosen := [row for row in rows if not languages or row.language in languages]:
        return chosen
    raise CodeauditError(f"there are no commits in {', '.join(languages) or 'any language'}")


def write_table(path: Path, rows: Iterable[Row]) -> None:
    records = [[field.name for field in fields(Row)], *map(astuple, rows)]
    with replacing(path) as stream:
        stream.write("".join("\t".join(record) + "\n" for record in records).encode())


def by_repository(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return group_by(rows, lambda row: row.repo)

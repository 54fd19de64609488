"""An accepted audit, against which only new findings count.

Groups are cut anew when code moves, so a baseline holds a fingerprint for each line, not each
group. It covers the line and the one before it, without spaces, path or line number.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from codeaudit.core.changes import MIN_CHANGE_LINES, to_lines
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Group, Report, Status
from codeaudit.plumbing.files import write_file
from codeaudit.plumbing.json_values import parse_object
from codeaudit.plumbing.text import decode, split_lines

FORMAT = 1
_FINGERPRINTS = re.compile(r"[0-9a-f ]*")

Accepted = Mapping[str, Sequence[str]]
"""One tree's fingerprints, by the path that they had."""


def fingerprint_lines(text: str) -> dict[int, str]:
    """By line number, for the lines that are not blank."""
    found, before = {}, b""
    for number, line in enumerate(split_lines(text), 1):
        if code := "".join(line.split()).encode():
            found[number] = f"{zlib.crc32(before + code):08x}"
            before = code
    return found


def apply_baseline(
    findings: Iterable[Group], fingerprints: Mapping[str, dict[int, str]], accepted: Accepted
) -> None:
    """Each accepted line excuses one line, so a further copy of accepted code is new."""
    left = Counter(mark for marks in accepted.values() for mark in marks)
    at_path = {path: set(marks) for path, marks in accepted.items()}

    def marks_of(group: Group) -> list[str]:
        return list(filter(None, map(fingerprints[group.path].get, to_lines(group.ranges))))

    def strangeness(group: Group) -> float:
        usual = at_path.get(group.path, set())
        return sum(mark not in usual for mark in marks_of(group)) / group.lines

    # Code that stayed in its file claims its lines before any copy can.
    for group in sorted(findings, key=strangeness):
        marks = Counter(marks_of(group))
        known = marks & left
        new = marks.total() - known.total()
        if new < MIN_CHANGE_LINES and 3 * new <= marks.total():
            group.status = Status.BASELINED
            left.subtract(known)


def read_baseline(path: Path) -> dict[str, Accepted]:
    """By the repository's name."""
    try:
        document = parse_object(decode(path.read_bytes()))
        if (version := document["format"]) != FORMAT:
            raise CodeauditError(
                f"{path} has baseline format {version!r}, and this release reads format {FORMAT}"
            )
        return {
            name: {file: _parse_marks(marks) for file, marks in files.items()}
            for name, files in document["repositories"].items()
        }
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise CodeauditError(f"{path} is no baseline: write one with --save-baseline") from error


def _parse_marks(marks: str) -> list[str]:
    if not _FINGERPRINTS.fullmatch(marks):
        raise ValueError("not fingerprints")
    return marks.split()


def save_baseline(report: Report, path: Path) -> None:
    """Sorted, so that moving code leaves the file as it was."""
    repositories = {
        change.repository: {
            file: " ".join(sorted(marks)) for file, marks in change.summary.fingerprints.items()
        }
        for change in report.changes
        if change.summary
    }
    document = {"format": FORMAT, "repositories": repositories}
    write_file(path, json.dumps(document, indent=1, sort_keys=True) + "\n")

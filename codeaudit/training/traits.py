"""Kinds of code on which a detector is likely to be unfair."""

import re

from codeaudit.core.changes import to_lines
from codeaudit.languages.grammar import Role
from codeaudit.languages.registry import is_test_path
from codeaudit.plumbing.text import split_lines
from codeaudit.training.rewrites import Files, parsed_files

_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")


def traits_of(files: Files) -> tuple[str, ...]:
    total = in_tests = comments = foreign = 0
    for file, parsed in parsed_files(files):
        lines, is_comment = split_lines(file.text), parsed.roles == Role.COMMENT
        rows = {number - 1 for number in to_lines(file.added) if lines[number - 1].strip()}
        spans = zip(parsed.first_rows[is_comment], parsed.last_rows[is_comment], strict=True)
        commented = rows.intersection(
            row for first, last in spans for row in range(first, last + 1)
        )
        total += len(rows)
        in_tests += len(rows) if is_test_path(file.path) else 0
        comments += len(commented)
        foreign += sum(bool(_FOREIGN_LETTER.search(lines[row])) for row in commented)
    traits = {
        "well documented (a third is comments)": comments > total / 3,
        "tests (four fifths in test files)": in_tests > total * 0.8,
        "comments not in English (letters beyond ASCII)": foreign > max(1, comments / 4),
    }
    return tuple(name for name, holds in traits.items() if holds)

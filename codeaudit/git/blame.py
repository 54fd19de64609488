"""Which commit wrote each line of a file."""

import codecs
import re
from collections.abc import Sequence
from typing import NamedTuple

from codeaudit.git.repository import Repository, run_git, to_text

_ENTRY = re.compile(
    rb"^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n((?:.*\n)*?)filename (.*)", re.MULTILINE
)
# Reindenting or moving a line is not writing it. Config must not run or skip anything.
_OPTIONS = ("--incremental", "-w", "-C", "--root", "--no-textconv", "--no-ignore-revs-file")


class Origin(NamedTuple):
    commit: str | None
    """Uncommitted work has none."""
    path: str
    line: int


def blame(
    repository: Repository, commit: str, path: str, bases: Sequence[str] = ()
) -> dict[int, Origin]:
    """Map line numbers to origins. A line older than the bases has an empty commit id."""
    stops = (f"^{base}" for base in bases)
    output = run_git(repository.root, "blame", *_OPTIONS, commit, *stops, "--", path)
    origins = {}
    # Git describes each commit only at its first entry.
    outside = set()
    for author, first_then, first_now, count, details, quoted in _ENTRY.findall(output):
        if b"\nboundary\n" in details:
            outside.add(author)
        writer, name = "" if author in outside else to_text(author), _unquote(quoted)
        for offset in range(int(count)):
            origins[int(first_now) + offset] = Origin(writer, name, int(first_then) + offset)
    return origins


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return to_text(name)

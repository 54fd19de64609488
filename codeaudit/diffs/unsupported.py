"""How much code a change adds in languages that are not scored, so that a report can say so."""

from collections import Counter
from collections.abc import Sequence

from codeaudit.diffs.sources import BYTES_AT_ONCE, read_texts, sizes_of
from codeaudit.git.entries import Entry
from codeaudit.git.repository import Repository
from codeaudit.languages.skips import MAX_FILE_BYTES
from codeaudit.plumbing.sequences import batches


def count_new_lines(repository: Repository | None, entries: Sequence[Entry]) -> dict[Entry, int]:
    """Count the lines that are not blank, and that the old side of the same file lacks.

    A file that is oversized, or absent from a partial clone, is left out.
    """
    sides = {entry: [v for v in (entry.old, entry.new) if v and v.is_file] for entry in entries}
    sizes = sizes_of(repository, [version for its in sides.values() for version in its])
    readable = {
        entry: sum(sizes[version.content] for version in its)
        for entry, its in sides.items()
        if all(v.content in sizes and sizes[v.content] <= MAX_FILE_BYTES for v in its)
    }
    counts = {}
    for batch in batches(readable, readable.__getitem__, BYTES_AT_ONCE):
        texts = read_texts(repository, (version for entry in batch for version in sides[entry]))
        for entry in batch:
            old, new = (texts.get(v.content, "") if v else "" for v in (entry.old, entry.new))
            counts[entry] = (_lines(new) - _lines(old)).total()
    return counts


def _lines(text: str) -> Counter[str]:
    return Counter(() if "\0" in text else filter(None, map(str.strip, text.split("\n"))))

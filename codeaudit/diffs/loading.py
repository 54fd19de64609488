"""From spans to changes: the new code in each file, and the files that were skipped."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.core.changes import UNSCORABLE, Change, FileChange, Skipped, SkipReason, to_ranges
from codeaudit.diffs.attributes import MAX_ATTRIBUTES_BYTES, attribute_files, marks
from codeaudit.diffs.novelty import new_lines
from codeaudit.diffs.own_hooks import own_hook_lines
from codeaudit.diffs.salvage import MAX_SALVAGED_BYTES, salvage
from codeaudit.diffs.sources import (
    Families,
    Source,
    Texts,
    embeds_code,
    is_named_as_source,
    is_scored,
    read_sources,
    read_texts,
    reason_by_kind,
    reason_by_place,
    to_source,
)
from codeaudit.diffs.unsupported import count_new_lines
from codeaudit.git.entries import Entry, Version, common_to_all, list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span
from codeaudit.languages.notebooks import FILLER
from codeaudit.languages.registry import is_no_source, language_of, title_of
from codeaudit.languages.skips import MAX_CHANGE_FILES, looks_generated
from codeaudit.plumbing.text import split_lines


class Selection(Struct, frozen=True):
    """Which files of a change are scored."""

    only: frozenset[str] | None = None
    """Other paths are not reported, though code moved out of them is still recognised."""
    excluded: Callable[[str], bool] | None = None
    strict: bool = False
    """For gates: a path or header excuses a file only if it already did before the change,
    and code that leaves an excused file is new."""
    attributes_from: str | None = None
    """The revision whose attributes count; by default, each span's first base."""
    families: Families = None
    """Source in any other family is unsupported, whatever else is wrong with it."""


class Listing(Struct, frozen=True):
    """A change before its files are read."""

    entries: list[list[Entry]]
    """Against each base."""
    attributes: Mapping[str, bytes]
    at_target: Mapping[str, Version] | None = None
    """The changed files as a gate's target has them, where that is not the change's base."""


class _File(Struct):
    """An entry on its way to being scored. No reason and no source: it is not reported."""

    entry: Entry
    skip_generated: bool = True
    reason: SkipReason | None = None
    reported: bool = True
    source: Source | None = None
    was_excused: bool = False
    trusted: Version | None = None
    """The version whose header may excuse it from a gate."""
    was_unscorable: bool = False
    unsupported_language: str | None = None


def load_changes(
    repository: Repository, spans: Sequence[Span], selection: Selection | None = None
) -> list[Change]:
    """A handful of git processes serve all spans, so pass many at a time."""
    selection = selection or Selection()
    return read_changes(repository, _list_changes(repository, spans, selection), selection)


def outline_changes(
    repository: Repository, spans: Sequence[Span], selection: Selection
) -> list[Change]:
    """The changes as they stand if time runs out before any file is read."""
    changes = []
    for listing in _list_changes(repository, spans, selection):
        files = [_classify(entry, listing, selection) for entry in listing.entries[0]]
        skipped = [
            _skipped(file, file.reason or _if_unread(file, selection))
            for file in files
            if file.reported
        ]
        changes.append(Change([], skipped, _touched(files)))
    return changes


def _if_unread(file: _File, selection: Selection) -> SkipReason:
    is_named = is_named_as_source(file.entry.path, selection.families)
    return SkipReason.TIME_BUDGET if is_named else SkipReason.UNSUPPORTED


def _list_changes(
    repository: Repository, spans: Sequence[Span], selection: Selection
) -> list[Listing]:
    entries = [common_to_all(sides) for sides in list_entries(repository, spans)]
    names = []
    for span, sides in zip(spans, entries, strict=True):
        revision = selection.attributes_from or next(iter(span.bases), None)
        versions = (v for side in sides for entry in side for v in (entry.old, entry.new))
        paths = (v.path for v in versions if revision and v and not reason_by_kind(v))
        names.append({file: f"{revision}:{file}" for file in attribute_files(paths)})
    found = repository.read_files((n for its in names for n in its.values()), MAX_ATTRIBUTES_BYTES)
    at_targets = _at_target(repository, spans, entries, selection)
    return [
        Listing(sides, {file: found[name] for file, name in its.items() if name in found}, held)
        for sides, its, held in zip(entries, names, at_targets, strict=True)
    ]


def _at_target(
    repository: Repository,
    spans: Sequence[Span],
    entries: list[list[list[Entry]]],
    selection: Selection,
) -> list[dict[str, Version] | None]:
    """A base may be the pusher's own earlier work, which must excuse nothing."""
    target = selection.attributes_from
    olds = [
        [e.old for side in sides for e in side if e.old and not reason_by_kind(e.old)]
        if selection.strict and target and span.bases != (target,)
        else None
        for span, sides in zip(spans, entries, strict=True)
    ]
    named = {f"{target}:{old.path}": old.path for its in olds for old in its or ()}
    described = repository.describe_objects(named).items()
    blobs = {named[name]: blob for name, (blob, kind, _) in described if kind == "blob"}
    return [
        None
        if its is None
        else {old.path: replace(old, content=blobs[old.path]) for old in its if old.path in blobs}
        for its in olds
    ]


def read_changes(
    repository: Repository | None, listings: Sequence[Listing], selection: Selection
) -> list[Change]:
    """`repository` may be None when every version is a file on disk."""
    changes = [
        [[_classify(entry, listing, selection) for entry in side] for side in listing.entries]
        for listing in listings
    ]
    sides = [side for change in changes for side in change]
    families = selection.families
    for side in sides:
        unsettled = (file for file in side if file.reported and not file.reason)
        named = [file for file in unsettled if is_named_as_source(file.entry.path, families)]
        for file in named[MAX_CHANGE_FILES:]:
            file.reason = SkipReason.TOO_MANY_FILES
    texts = read_sources(
        repository,
        (
            version
            for side in sides
            if any(file.reported and not file.reason for file in side)
            for file in side
            if not file.reason
            for version in (file.entry.old, file.entry.new, file.trusted)
            if version and not reason_by_kind(version, families)
        ),
        families,
    )
    comparisons = [[_compare(file, texts, selection) for file in side] for side in sides]
    if selection.strict:
        comparisons = [
            [_salvaged(repository, file) or pair for file, pair in zip(side, pairs, strict=True)]
            for side, pairs in zip(sides, comparisons, strict=True)
        ]
    lines = iter(new_lines(comparisons))
    unsupported = []
    for change, listing in zip(changes, listings, strict=True):
        for file in change[0]:
            file.unsupported_language = _unsupported_language(file, texts, listing, selection)
            unsupported += [file.entry] if file.unsupported_language else []
    counts = count_new_lines(repository, unsupported)
    return [_assemble(change, [next(lines) for _ in change], counts) for change in changes]


def _unsupported_language(
    file: _File, texts: Texts, listing: Listing, selection: Selection
) -> str | None:
    """Name the language of a file that only its language keeps from being scored."""
    new = file.entry.new
    if not (new and file.reported and file.reason is SkipReason.UNSUPPORTED):
        return None
    text = texts.get(new.content, "")
    if is_scored(language_of(new.path, text), selection.families):
        return None
    title = title_of(new.path, text)
    return title if title and not _is_excused(new.path, True, listing, selection) else None


def _classify(entry: Entry, listing: Listing, selection: Selection) -> _File:
    old, new = entry.old, entry.new
    wanted = selection.only is None or entry.path in selection.only
    trusted = old if listing.at_target is None else listing.at_target.get(old.path if old else "")
    was_excused = bool(
        selection.strict and old and _is_excused(old.path, bool(trusted), listing, selection)
    )
    if new is None:
        return _File(entry, reported=False, was_excused=was_excused, trusted=trusted)
    if reason := reason_by_kind(new, selection.families):
        unchanged = old is not None and old.content == new.content
        return _File(entry, reason=reason, reported=wanted and not unchanged)
    is_named = is_named_as_source(new.path, selection.families)
    if selection.excluded and selection.excluded(new.path):
        reason = SkipReason.EXCLUDED if is_named else SkipReason.UNSUPPORTED
        return _File(entry, reason=reason, reported=wanted)
    its_marks = marks(new.path, listing.attributes)
    reason = reason_by_place(new.path, its_marks)
    if selection.strict and not (was_excused or any(its_marks.values())):
        reason = None
    if reason and not is_named:
        reason = SkipReason.UNSUPPORTED
    skip_generated = its_marks.get(SkipReason.GENERATED, True)
    return _File(entry, skip_generated, reason, wanted, was_excused=was_excused, trusted=trusted)


def _is_excused(path: str, at_target: bool, listing: Listing, selection: Selection) -> bool:
    if selection.excluded and selection.excluded(path):
        return True
    its_marks = marks(path, listing.attributes)
    return any(its_marks.values()) or (at_target and bool(reason_by_place(path, its_marks)))


def _compare(file: _File, texts: Texts, selection: Selection) -> tuple[str, str]:
    """Settle the file's source or its reason, and return the texts to diff."""
    old, new = file.entry.old, file.entry.new
    if file.reason:
        return "", ""
    # Text that was never source, say a .txt file renamed to .py, is new as code.
    strict, families = selection.strict, selection.families
    before = None
    if old and not reason_by_kind(old, families):
        before = to_source(old, texts, False, families)
    old_text = before.text if isinstance(before, Source) else ""
    headed = (old_text, texts.get(file.trusted.content, "") if file.trusted else "")
    was_generated = (
        strict
        and file.skip_generated
        and isinstance(before, Source)
        and all(looks_generated(before.language, text) for text in headed)
    )
    if file.was_excused or was_generated:
        # No gate has scored this text, so it must not come out as merely moved.
        old_text = ""
    if new is None:
        return old_text, ""
    after = to_source(new, texts, was_generated if strict else file.skip_generated, families)
    if isinstance(after, SkipReason):
        file.reason, file.was_unscorable = after, before == after and not file.was_excused
        file.reported &= old is None or old.content != new.content
        return "", ""
    file.source = after
    return old_text, after.text


def _salvaged(repository: Repository | None, file: _File) -> tuple[str, str] | None:
    """The file stays on the list of skips, since only a part of it is scored."""
    old, new = file.entry.old, file.entry.new
    if not (old and new and file.reported and file.was_unscorable and file.reason in UNSCORABLE):
        return None
    texts = read_texts(repository, (old, new), MAX_SALVAGED_BYTES)
    if old.content not in texts or new.content not in texts:
        return None
    if not (found := salvage(new.path, texts[old.content], texts[new.content])):
        return None
    before, file.source = found
    return before, file.source.text


def _skipped(file: _File, reason: SkipReason, lines: int = 0) -> Skipped:
    path, language = file.entry.path, file.unsupported_language
    is_source = reason is not SkipReason.UNSUPPORTED or bool(language) or not is_no_source(path)
    return Skipped(path, reason, file.was_unscorable, is_source, language, lines)


def _touched(files: list[_File]) -> list[str]:
    versions = (version for file in files for version in (file.entry.old, file.entry.new))
    return list(dict.fromkeys(version.path for version in versions if version))


def _assemble(
    sides: list[list[_File]], lines: list[list[list[int]]], counts: Mapping[Entry, int]
) -> Change:
    others = [
        {file.entry.path: numbers for file, numbers in zip(side, its_lines, strict=True)}
        for side, its_lines in zip(sides[1:], lines[1:], strict=True)
    ]
    change = Change(paths=_touched(sides[0]))
    for file, numbers in zip(sides[0], lines[0], strict=True):
        path = file.entry.path
        for other in others:
            numbers = sorted(set(numbers).intersection(other[path]))
        if file.source and (ours := own_hook_lines(path, file.source.text)):
            numbers = [number for number in numbers if number not in ours]
        if file.source and embeds_code(path):
            rows = split_lines(file.source.text)
            numbers = [number for number in numbers if rows[number - 1] != FILLER]
        if file.reported and file.reason:
            change.skipped.append(_skipped(file, file.reason, counts.get(file.entry, 0)))
        if file.reported and file.source and numbers:
            source = file.source
            change.files.append(FileChange(path, source.language, source.text, to_ranges(numbers)))
    return change

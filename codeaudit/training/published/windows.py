"""The paper's code groups: a fixed number of lines each, wherever that cuts the syntax."""

from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.detection.features.batch import GroupedFile
from codeaudit.languages.groups import CodeGroup, cut_groups
from codeaudit.languages.parsing import TooDeepError, parse
from codeaudit.plumbing.text import split_lines


def group_file(file: FileChange, group_lines: int | None) -> GroupedFile | None:
    """Without `group_lines`, the groups that a scan cuts. None where there is no group."""
    if not file.added:
        return None
    try:
        parsed = parse(file)
    except TooDeepError:
        return None
    groups = _windows(file, group_lines) if group_lines else cut_groups(parsed, file.added)
    return (parsed, groups) if groups else None


def _windows(file: FileChange, size: int) -> list[CodeGroup]:
    lines, added = split_lines(file.text), list(to_lines(file.added))
    groups = []
    for start in range(0, len(added), size):
        window = added[start : start + size]
        if filled := [number for number in window if lines[number - 1].strip()]:
            inside = (number for number in window if filled[0] <= number <= filled[-1])
            groups.append(CodeGroup(to_ranges(inside), len(filled)))
    return groups

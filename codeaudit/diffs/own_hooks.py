"""The lines that `codeaudit hook install` writes into a hook manager's script are nobody's code."""

import re

from codeaudit.plumbing.text import split_lines

MARKER = "# Written by `codeaudit hook install`; `codeaudit hook uninstall` removes it."
END = "# End of codeaudit's part."

_SCRIPT = r"(?:.*/)?\.husky/[a-z-]+|\.lefthook/[a-z-]+/codeaudit"
# The markers alone must not be a way to hide code.
_MAX_LINES = 14


def own_hook_lines(path: str, text: str) -> range:
    if MARKER not in text or not re.fullmatch(_SCRIPT, path):
        return range(0)
    lines = split_lines(text)
    if MARKER not in lines or END not in lines:
        return range(0)
    part = range(lines.index(MARKER) + 1, lines.index(END) + 2)
    return part if len(part) <= _MAX_LINES else range(0)

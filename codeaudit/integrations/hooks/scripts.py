"""The shell scripts that start codeaudit as a hook."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from codeaudit.diffs.own_hooks import END, MARKER
from codeaudit.git.repository import to_bytes, to_text
from codeaudit.plumbing.files import replacing

COMPANION = "# Installed and removed together with pre-commit."
PROGRAM_KEY = "codeaudit.program"
KEPT_SUFFIX = ".before-codeaudit"
SHEBANG = "#!/bin/sh\n"
READS_INPUT = ("pre-push", "pre-receive")

_PART = re.compile(f"(?s){re.escape(MARKER)}.*?{re.escape(END)}\r?\n?")
_SHELL = re.compile(r"#! *((?:\S*/env +|\S*/)(?:ba|da)?sh(?: +-\w+)?)[ \t]*\n")
_OWN_SCRIPT = """\
#!/bin/sh
{marker}
{read_input}kept="$0{suffix}"
if [ -x "$kept" ]; then
    {feed}{run_kept} "$@" || exit
fi
codeaudit={program}
if [ ! -x "$codeaudit" ]; then
    printf 'codeaudit: %s is gone, so nothing was checked\\n' "$codeaudit" >&2
    exit {status_if_gone}
fi
{feed}CODEAUDIT_WHOLE_INPUT=1 "$codeaudit" hook run {arguments} -- "$@"
"""
_SHARED_PART = """\
{marker}
{read_input}codeaudit=$(git config {key} || true)
[ -x "$codeaudit" ] || codeaudit=$(command -v codeaudit || true)
if [ -n "$codeaudit" ]; then
    {feed}CODEAUDIT_WHOLE_INPUT=1 "$codeaudit" hook run {arguments} -- "$@" || exit
else
    echo "codeaudit: not on PATH, so nothing was checked" >&2{if_gone}
fi
{restore_input}{end}
"""
# The dot keeps the final newline, which $(...) would drop.
_READ_INPUT = "input=$(cat; echo .)\n"
_FEED = 'printf %s "${input%.}" | '
_RESTORE_INPUT = '[ "$input" = . ] || exec <<INPUT\n$(printf %s "${input%.}")\nINPUT\n'


class Call(Struct, frozen=True):
    """How one hook starts codeaudit."""

    hook: str
    program: Path
    options: Sequence[str]
    enforces: bool
    is_companion: bool = False
    """This commit-msg hook enforces the policy of pre-commit."""

    @property
    def _common(self) -> dict[str, str]:
        return {
            "marker": f"{MARKER}\n{COMPANION}" if self.is_companion else MARKER,
            "arguments": shlex.join([self.hook, *self.options]),
            "read_input": _READ_INPUT if self.hook in READS_INPUT else "",
            "feed": _FEED if self.hook in READS_INPUT else "",
        }

    def own_script(self, kept: Path) -> str:
        """This is a whole hook for one clone. It runs the hook that it replaced first."""
        return _OWN_SCRIPT.format(
            suffix=KEPT_SUFFIX,
            run_kept=_run_kept(kept),
            program=shlex.quote(self.program.as_posix()),
            status_if_gone=2 if self.enforces else 0,
            **self._common,
        )

    def shared_part(self) -> str:
        """These lines name no path of this machine, and leave git's input to those that follow."""
        return _SHARED_PART.format(
            key=PROGRAM_KEY,
            if_gone="\n    exit 2" if self.enforces else "",
            restore_input=_RESTORE_INPUT if self.hook in READS_INPUT else "",
            end=END,
            **self._common,
        )


def _run_kept(kept: Path) -> str:
    """Many scripts pick their work by their own name: let them keep it."""
    text = "" if kept.is_symlink() else read_script(kept)
    if (shell := _SHELL.match(text)) and "BASH_SOURCE" not in text:
        return f"""{shlex.join(shell[1].split())} -c '. "$0{KEPT_SUFFIX}"' "$0\""""
    return '"$kept"'


def read_script(path: Path) -> str:
    return to_text(path.read_bytes()) if path.is_file() else ""


def write_script(path: Path, text: str) -> None:
    edit_file(path, text)
    path.chmod(0o755)


def edit_file(path: Path, text: str) -> None:
    with replacing(path, follow_link=False) as stream:
        stream.write(to_bytes(text))


def is_own_script(path: Path) -> bool:
    text = read_script(path)
    return MARKER in text and END not in text


def add_part(path: Path, part: str) -> None:
    """Ours comes first, since the other lines may exit early or consume the input."""
    text = _PART.sub("", read_script(path)) or SHEBANG
    preamble = re.match(r"(?:#!.*\n)?(?:\s*\. .*husky\.sh.*\n)?", text)
    split = preamble.end() if preamble else 0
    write = edit_file if path.is_file() else write_script
    write(path, text[:split] + part + text[split:])


def remove_part(path: Path) -> bool:
    """Return whether there was one."""
    rest, found = _PART.subn("", read_script(path))
    if found and rest == SHEBANG:
        path.unlink()
    elif found:
        edit_file(path, rest)
    return bool(found)

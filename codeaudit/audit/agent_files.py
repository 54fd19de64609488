"""The files with which a project instructs or configures coding agents. They declare nothing."""

import re
from collections.abc import Callable, Iterable

from codeaudit.core.shares import AgentFile
from codeaudit.languages.skips import reason_by_path

# A folder stands for all that is in it. Several agents read the files without an agent's name.
_NAMES = {
    "aider": r"\.aider\.conf\.yml|\.aiderignore",
    "amp": r"AGENT\.md",
    "claude": r"CLAUDE(?:\.local)?\.md|\.claude/",
    "cline": r"\.clinerules/?",
    "codex": r"\.codex/",
    "continue": r"\.continue/|\.continuerules",
    "copilot": r"\.github/(?:copilot-instructions\.md|instructions/|prompts/|chatmodes/|agents/)",
    "cursor": r"\.cursorrules|\.cursorignore|\.cursor/",
    "gemini": r"GEMINI\.md|\.gemini/",
    "junie": r"\.junie/",
    "kiro": r"\.kiro/",
    "opencode": r"opencode\.jsonc?|\.opencode/",
    "openhands": r"\.openhands/",
    "qwen": r"QWEN\.md",
    "roo": r"\.roorules|\.roomodes|\.roo/",
    "windsurf": r"\.windsurfrules|\.windsurf/",
    None: r"AGENTS\.md|\.agents/|\.mcp\.json",
}
_ANY = "(?:^|/)(?:" + "|".join(f"({names})" for names in _NAMES.values()) + ")(?:(?<=/)|$)"


def find_agent_files(
    paths: Iterable[str], appeared: Callable[[str], str | None]
) -> list[AgentFile]:
    """List them in the order of their dates. Those of vendored code are somebody else's."""
    search, agents = re.compile(_ANY).search, list(_NAMES)
    dates: dict[tuple[str, str | None], list[str | None]] = {}
    for path in paths:
        if (found := search(path)) and found.lastindex and not reason_by_path(path):
            place = path[: found.end()], agents[found.lastindex - 1]
            dates.setdefault(place, []).append(appeared(path))
    files = (
        AgentFile(*place, min(filter(None, its), default=None)) for place, its in dates.items()
    )
    return sorted(files, key=lambda file: (file.date or "", file.path))

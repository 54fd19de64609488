"""What to audit: paths and URLs, under names that hold no credentials."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from codeaudit.core.errors import CodeauditError
from codeaudit.plumbing.text import decode, split_lines

# As git sees it: a colon before any slash. One letter before it is a drive.
_URL = re.compile(r"[^/\\]{2,}:")
# Up to the last @, since people leave / and @ in a password unescaped.
_PARTS = re.compile(r"(\w[\w+.-]*://)?(?:(.*)@)?([^?#]*)[?#]?(.*)", re.DOTALL)
_SHORTEST_SECRET = 4


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    """Unique within a run."""
    location: str
    """An absolute path, or a URL that is safe to show."""
    url: str | None = field(default=None, repr=False)
    """As given, with any credentials."""

    def redact(self, text: str) -> str:
        if not self.url:
            return text
        _, user, _, query = _split(self.url)
        pieces = {user, query, *re.split("[:@/]", user), *re.findall("=([^&]*)", query)}
        for secret in sorted(pieces | set(map(unquote, pieces)), key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return text


def parse_targets(given: Iterable[str]) -> list[Target]:
    """Each once, in the order given."""
    targets = {target.location: target for target in map(_target, given)}.values()
    uses = Counter(target.name for target in targets)
    return [replace(t, name=t.location) if uses[t.name] > 1 else t for t in targets]


def read_list(content: bytes) -> list[str]:
    """One path or URL a line."""
    lines = map(str.strip, split_lines(decode(content)))
    if listed := [line for line in lines if line and not line.startswith("#")]:
        return listed
    raise CodeauditError("the list names no repository")


def _target(given: str) -> Target:
    if not given or "\0" in given:
        raise CodeauditError(f"{given[:1]!r} starts neither a path nor a URL")
    if _URL.match(given) and not os.path.lexists(given):
        scheme, _, place, _ = _split(given)
        return Target(_name(place), scheme + place, given)
    path = Path(os.path.expanduser(given)).resolve()  # noqa: PTH111 (it never raises)
    return Target(_name(path.as_posix()), str(path))


def _split(url: str) -> tuple[str, ...]:
    """Scheme, credentials, host with path, and query."""
    if url.startswith("file://"):
        return "file://", "", url.removeprefix("file://"), ""
    parts = _PARTS.fullmatch(url)
    assert parts
    return parts.groups("")


def _name(place: str) -> str:
    return re.split("[/:]", place.rstrip("/").removesuffix(".git").rstrip("/"))[-1] or place

"""The signature table, and what it finds in a commit's author and message."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct, convert
from msgspec.structs import astuple

UNNAMED = "unnamed"

_CO_AUTHOR_TRAILERS = ("co-authored-by", "co-developed-by")
# These may also credit a person, or a tool that is no AI.
_TOOL_TRAILERS = ("assisted-by", "generated-by", "made-with")
_DENIALS = ("no", "none", "nothing", "false", "n/a")
_TRAILER = re.compile(r"^([A-Za-z][\w-]*):[ \t]*(\S.*)", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_WORD = re.compile(r"[^\W\d_]+")
_MAX_NAME = 40
_SQUASH_SUBJECT = "Squashed commit of the following:"


class Signature(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    agent: str
    addresses: tuple[str, ...] = ()
    name_endings: tuple[str, ...] = ()
    trailers: tuple[str, ...] = ()
    footers: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """These are words in the value of a trailer such as Assisted-by."""
    first_names: tuple[str, ...] = ()
    """These match like `tools`, but only where no surname follows."""
    weak: bool = False

    def __post_init__(self) -> None:
        texts = [text for field in astuple(self) if isinstance(field, tuple) for text in field]
        # Matching goes by letters, so a text without any would match every commit.
        if not self.agent or not all(any(map(str.isalpha, text)) for text in texts):
            raise ValueError("a signature needs 'agent', and texts with letters to match")


Match = tuple[Signature, str]
"""A signature, and where it was found: `author`, `trailer` or `footer`."""

_UNNAMED_AI = Signature(UNNAMED)
_UNKNOWN_TOOL = Signature(UNNAMED, weak=True)


@cache
def built_in_signatures() -> tuple[Signature, ...]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["signatures"]
    return convert(rows, tuple[Signature, ...])


class Signatures:
    """The built-in table and a user's additions, which win."""

    def __init__(self, extra: Sequence[Signature] = ()) -> None:
        self._rows = rows = (*extra, *built_in_signatures())
        self._addresses = {text.lower(): row for row in rows[::-1] for text in row.addresses}
        self._trailers = {text.lower(): row for row in rows[::-1] for text in row.trailers}
        self._endings = [(text.lower(), row) for row in rows for text in row.name_endings]
        self._footers = [(_words(text), row) for row in rows for text in row.footers]

    def find(self, author: str, message: str) -> Iterator[Match]:
        """`author` is `Name <address>`."""
        if found := self._by_identity(author):
            yield found, "author"
        if message.startswith(_SQUASH_SUBJECT):
            message = message.replace("\n    ", "\n")
        # Anywhere in the body: a squash merge leaves trailers between the messages it joins.
        for key, value in _TRAILER.findall(message.partition("\n")[2]):
            if found := self._by_trailer(key.lower(), value.strip()):
                yield found, "trailer"
        lowered = message.lower()
        for footer, row in self._footers:
            if all(word in lowered for word in footer.split()):
                lines = (_words(_LINK.sub(r"\1", line)) for line in message.split("\n"))
                if footer in lines:
                    yield row, "footer"

    def agent_named(self, tool: object) -> str:
        """Our name for a tool that a note or trace names; else its own, cut to a plain word."""
        if not isinstance(tool, str):
            return UNNAMED
        known = self._by_tool(tool[:_MAX_NAME])
        if known and known.agent != UNNAMED:
            return known.agent
        return re.sub(r"[^\w.-]+", "-", tool[:_MAX_NAME].lower()).strip("-") or UNNAMED

    def _by_tool(self, value: str) -> Signature | None:
        words = _words(value)
        # "Claude:claude-opus-4" and "Claude 4" name a tool; "Claude Monet" names a person.
        head = _words(re.split(r"[\d:(,/]|-[a-z]", value)[0])
        for row in self._rows:
            if any(_words(t) in words for t in row.tools) or head in map(_words, row.first_names):
                return row
        # In capitals only: Ai is a first name.
        return _UNNAMED_AI if re.search(r"\b(?:AI|LLM)\b|^ai$|^llm$", value) else None

    def _by_identity(self, identity: str) -> Signature | None:
        name, _, address = identity.lower().partition("<")
        if found := self._addresses.get(address.partition(">")[0].strip()):
            return found
        return next((row for ending, row in self._endings if name.rstrip().endswith(ending)), None)

    def _by_trailer(self, key: str, value: str) -> Signature | None:
        if key in _CO_AUTHOR_TRAILERS:
            return self._by_identity(value)
        if value.lower().rstrip(".") in _DENIALS:
            return None
        if key in self._trailers or key not in _TOOL_TRAILERS:
            return self._trailers.get(key)
        named = self._by_identity(value) if re.search("<[^<>@]*@", value) else self._by_tool(value)
        return named or _UNKNOWN_TOOL


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "

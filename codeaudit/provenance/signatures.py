"""The agent and the model that a name or an identity stands for."""

import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from codeaudit.provenance.agents import BUILT_IN, Signature

UNNAMED = "unnamed"

_MAX_NAME = 40
_MAX_TEXT = 300
_WORD = re.compile(r"[^\W\d_]+")
_ASCII_WORDS = bytes(c if bytes([c]).isalpha() else ord(" ") for c in range(256)).lower()
_GITHUB_ADDRESS = re.compile(r"(?:(\d+)\+)?(.+)@users\.noreply\.github\.com")
# Some agents commit under the id of GitHub Actions, as countless scripts do.
_SHARED_IDS = ("41898282",)
# Longer patterns stay uncompiled until a text needs them, since a hook pays for each.
_MACHINE_ADDRESS = r"(?:no-?reply|ai|(?:[\w.]+-)?(?:agent|bot)|agent\.[\w.]+)@"
_MODEL_TIERS = (
    "opus|sonnet|haiku|fable|pro|flash|lite|mini|nano|max|turbo|ultra|coder|codex|thinking"
    "|preview|medium|large|small|oss|sol"
)
_MODEL_VERSION = r"[vkmr]?\d{1,2}(?:[.-]\d+)*[a-z]?"
# These words mark a name as a product's, where it could otherwise be a person's.
_PRODUCT_WORDS = frozenset(
    _WORD.findall(
        "agent ai app assistant bot chat cli code coder coding desktop ide llm mode model swe"
    )
)
_VENDORS = frozenset(
    _WORD.findall("amazon anthropic aws charm github google jetbrains meta microsoft openai xai")
)
_NAMES_OF_AI = (
    "artificial intelligence",
    "coding agent",
    "coding assistant",
    "genai",
    "language model",
)
_JOINING_WORDS = frozenset(_WORD.findall("and by on using via with"))


class Credit(Struct, frozen=True):
    """What a piece of text credits. A weak credit is shown, and declares nothing."""

    agent: str = UNNAMED
    model: str | None = None
    weak: bool = False

    @property
    def vagueness(self) -> tuple[bool, bool]:
        return self.agent == UNNAMED, not self.model


def words(text: str) -> list[str]:
    if text.isascii():
        # Most texts are, and this finds the same words in a fifth of the time.
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(text.lower())


def plain_name(name: str) -> str:
    """Cut the name of a tool that no table lists to one harmless word."""
    return re.sub(r"[^\w.-]+", "-", name[:_MAX_NAME].lower()).strip("-") or UNNAMED


def model_named(model: object) -> str | None:
    """Return the model that a note or trace names, without the path of its provider."""
    name = plain_name(model.rpartition("/")[2]) if isinstance(model, str) else UNNAMED
    return None if name in (UNNAMED, "unknown") else name


def is_product_name(name: str) -> bool:
    """Tell whether a name has a word such as Code or Agent after its first."""
    return not _PRODUCT_WORDS.isdisjoint(words(name)[1:])


def says_ai(text: str) -> bool:
    # The short ones count in capitals only: Ai is a first name.
    if ("AI" in text or "LLM" in text) and re.search(r"\b(?:AI|LLMs?)\b", text):
        return True
    lowered = text.lower()
    return lowered in ("ai", "llm") or any(name in lowered for name in _NAMES_OF_AI)


class Signatures:
    """The built-in table and a user's additions, which win."""

    def __init__(self, extra: Sequence[Signature] = ()) -> None:
        self._rows = rows = (*extra, *BUILT_IN)
        self._addresses = {text.lower(): row for row in rows[::-1] for text in row.addresses}
        self._trailers = {text.lower(): row for row in rows[::-1] for text in row.trailers}
        self._endings = [(text.lower(), row) for row in rows for text in row.name_endings]
        self._families = {text.lower(): row for row in rows[::-1] for text in row.models}
        self._first_names = {_key(text): row for row in rows[::-1] for text in row.first_names}
        self._tools = [(_key(text), row) for row in rows for text in row.tools]
        self._accounts: dict[str, Signature] = {}
        for address, row in self._addresses.items():
            if account := _GITHUB_ADDRESS.fullmatch(address):
                if account[1] and account[1] not in _SHARED_IDS:
                    self._accounts[account[1]] = row
                if not row.weak or account[2] not in self._accounts:
                    self._accounts[account[2]] = row
        names = [*self._first_names, *(tool for tool, _ in self._tools)]
        self._vocabulary = {*_PRODUCT_WORDS, *_VENDORS, *_JOINING_WORDS}
        self._vocabulary.update(w for name in names for w in (*name.split(), name.replace(" ", "")))
        self._first_words = {name.split()[0] for name in (*names, *self._families)}
        self._first_words |= {name.replace(" ", "") for name in names}
        self.footers = [(words(text), _credit(row)) for row in rows for text in row.footers]
        self.links = [(text.lower(), _credit(row)) for row in rows for text in row.links]
        self._identities: dict[tuple[str, bool], Credit | None] = {}

    def by_trailer_key(self, key: str) -> Credit | None:
        return _credit(row) if (row := self._trailers.get(key.lower())) else None

    def by_environment(self, environment: Mapping[str, str]) -> str | None:
        """Name the agent that started this process, if one did, as a trailer would."""

        def value(name: str) -> str:
            given = environment.get(name, "").strip()
            return "" if given.lower() in ("0", "false", "no", "off") else given

        agent = next((row.agent for row in self._rows if any(map(value, row.variables))), None)
        # Several vendors share this variable, with values such as github_copilot_vscode_agent.
        if not agent and (named := value("AI_AGENT")):
            known = self.by_name(" ".join(words(named)))
            agent = known.agent if known else plain_name(named)
            agent = "AI" if agent in ("1", "true", UNNAMED) else agent
        return next((row.tools[0] for row in self._rows if row.agent == agent and row.tools), agent)

    def agent_named(self, tool: object) -> str:
        """Return our name for a tool that a note or trace names, or else its own."""
        if not isinstance(tool, str):
            return UNNAMED
        known = self.by_name(tool[:_MAX_NAME])
        return known.agent if known else plain_name(tool)

    def by_name(self, text: str) -> Credit | None:
        """Find a listed agent or model in a text such as `Kimi K2 via Crush`."""
        model, family, rest = self._split_model(text[:_MAX_TEXT])
        row = self._tool_in(rest)
        if not row and model and (other := _unlisted_agent(rest)):
            return Credit(plain_name(other), model)
        if not (row := row or family):
            return None
        # In `agent:model` and `model via agent`, the model need not be a listed one.
        unlisted = re.search(r"\w: ?([\w./-]*\d[\w./-]*)|^([\w. -]*\d[\w. -]*) via ", rest)
        return _credit(row, model or (unlisted and (unlisted[1] or unlisted[2])))

    def is_only_a_name(self, text: str) -> bool:
        """Tell whether a text holds nothing but the names of agents, models and their makers."""
        return self._vocabulary.issuperset(words(self._split_model(text[:_MAX_TEXT])[2]))

    def mentions_agent(self, text: str) -> bool:
        """This is a quick test, which most texts fail."""
        return not self._first_words.isdisjoint(words(text))

    def has_models(self, credit: Credit) -> bool:
        return any(row.agent == credit.agent for row in self._families.values())

    def is_first_name(self, text: str) -> bool:
        return _key(text) in self._first_names and not re.search(r"\d", text)

    def by_identity(self, identity: str, is_author: bool = False) -> Credit | None:
        """Read `Name <address>`. An author's name may be a nickname, so it takes more evidence."""
        if (key := (identity, is_author)) not in self._identities:
            name, _, address = identity[:_MAX_TEXT].partition("<")
            address = address.partition(">")[0].strip().lower()
            self._identities[key] = self._by_identity(name.strip(), address, is_author)
        return self._identities[key]

    def _by_identity(self, name: str, address: str, is_author: bool) -> Credit | None:
        is_bot, head = name.endswith("[bot]"), name.removesuffix("[bot]").partition("(")[0].strip()
        model = None if is_bot else self._split_model(name)[0]
        row = self._addresses.get(address)
        row = row or next((row for end, row in self._endings if name.lower().endswith(end)), None)
        if row:
            return _credit(row, model)
        known = self.by_name(name)
        if is_bot:
            known = next(filter(None, map(self.by_name, words(head))), None)
        if account := _GITHUB_ADDRESS.fullmatch(address):
            # A bot keeps its numeric id when it is renamed. Some agents borrow another's id.
            row = self._accounts.get(account[1]) or self._accounts.get(account[2])
            if row:
                return known if known and not row.weak and not is_bot else _credit(row, model)
        if model and not re.search(r"[ .-]", model):
            return None  # This is a user name such as kimi7.
        is_machine = is_bot or bool(re.match(_MACHINE_ADDRESS, address))
        if known and not is_bot and (model or self.is_only_a_name(head)):
            is_bare = not model and len(words(head)) == 1
            in_doubt = is_bare and (is_author or (address and self.is_first_name(head)))
            return known if is_machine or not in_doubt else None
        # People work on AI teams, so an agent that no table lists must have a machine's address.
        if not is_machine and not re.search(r"(?i)\bcoding (?:agent|assistant)$", head):
            return None
        is_agent = (
            says_ai(head)
            or re.search(r"(?i)\b(?:coding|code|swe)[ -](?:agent|assistant)|(?-i: Code$)", head)
            or ((is_bot or head.islower()) and {"ai", "llm"} & set(words(head)))
            or (not is_author and re.match(r"(?:ai|agent)@", address))
        )
        if not known and not is_agent:
            return None
        # As a co-author, an unknown bot may only have suggested a fix in a review.
        agent = known.agent if known else plain_name(head)
        return Credit(
            UNNAMED if agent in _PRODUCT_WORDS else agent, model, is_bot and not is_author
        )

    def _split_model(self, text: str) -> tuple[str | None, Signature | None, str]:
        """Return the first model that a text names, its family, and the text without models."""
        lowered = text.lower()
        if not any(family in lowered for family in self._families):
            return None, None, text
        families = "|".join(map(re.escape, self._families))
        pattern = (
            rf"(?i)(?<![a-z])({families})"
            rf"(?:[ -]?{_MODEL_VERSION}(?![a-z\d])|[ -](?:{_MODEL_TIERS})\b){{1,6}}"
        )
        if not (found := re.search(pattern, text)):
            return None, None, text
        return found[0], self._families.get(found[1].lower()), re.sub(pattern, "", text)

    def _tool_in(self, text: str) -> Signature | None:
        # An agent's name within a path or a longer name, as in cursor-pagination, is no agent.
        parts = (words(part) for part in re.split(r"[\s:()\[\],;+]+", text))
        kept = " ".join(w for part in parts if self._vocabulary.issuperset(part) for w in part)
        # "Claude:claude-opus-4" and "Claude 4" name a tool; "Claude Monet" names a person.
        head = words(re.split(r"[\d:(,/]|-[a-z]| (?:via|with|using) ", text)[0])
        head = [word for word in head if word not in _PRODUCT_WORDS and word not in _VENDORS]
        places = [
            (f" {kept} ".find(f" {spelling} "), rank, row)
            for rank, (tool, row) in enumerate(self._tools if kept else ())
            for spelling in (tool, tool.replace(" ", ""))
            if f" {spelling} " in f" {kept} "
        ]
        return min(places)[2] if places else self._first_names.get(" ".join(head))


def _unlisted_agent(rest: str) -> str | None:
    """Find the agent in what is left of `Foo:model`, `Foo (model)` or `model via Foo`."""
    found = re.match(
        r"\s*([\w-]+(?: Code| CLI| Agent)?)(?::| ?\(| with | \+)|\s*via ([\w-]+)", rest
    )
    name = found and (found[1] or found[2])
    return name if name and name.lower() not in _VENDORS | _PRODUCT_WORDS else None


def _key(name: str) -> str:
    return " ".join(words(name))


def _credit(row: Signature, model: str | None = None) -> Credit:
    return Credit(row.agent, model[:_MAX_NAME].strip() if model else None, row.weak)

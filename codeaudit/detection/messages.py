"""Score the wording of a commit message or a pull request, as support for what the code shows."""

import re
import zlib
from itertools import chain, pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeaudit.detection.features.hashing import Hashes
from codeaudit.detection.lexicon import Reals, find_keys

_MAX_CHARACTERS = 20_000
# What a template or a tool put there. An unclosed part runs to the end, which keeps this linear.
_BOILERPLATE = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
# Whether a tool is named is the other kind of evidence, so no such line counts as style.
_IGNORED_LINE = re.compile(
    r"claude|copilot|codex|cursor|devin|jules|anthropic|openai|gemini|aider|openhands|ampcode"
    r"|lovable|junie|qwen|opencode|windsurf|replit|gpt|generated|\b(?:ai|llm|amp|cline)\b"
    r"|antigravity|amazon q\b|auggie|augment code|codeium|codestral|codewhisperer|deepseek|devstral"
    r"|mistral|ollama|sourcegraph cody|tabnine|\b(?:droid|grok|kimi|kiro|trae|(?:kilo|roo) code)\b"
    r"|\b(?:with|by|via) (?:crush|goose|warp)\b"
    # Nor does a line with letters beyond ASCII: writing in another language is no evidence.
    r"|(?-i:[^\W\x00-\x7f]|\ufffd)"
    r"|\N{ROBOT FACE}|://|^\s*+\w++(?:-\w++)++:|^\s*+(?:#|[-*] \[[ x]\]|-{3}|\(cherry picked)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"(?:\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?):? )?\(?(?:#|\b[A-Z]{2,10}-)\d+\)?",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\w+|[-*`:;,.()\N{EM DASH}\N{RIGHTWARDS ARROW}]")
# Added to the count of a message's features, so that a few words cannot decide much.
LENGTH_FLOOR = 10
# A message that passes the floor at all is already rare among people, so support rises quickly.
_STEEPNESS = 2


def message_keys(message: str) -> Hashes:
    """The distinct hashes of a message's features, ascending. One without words has none."""
    text = _BOILERPLATE.sub("", message[:_MAX_CHARACTERS])
    kept = (line for line in text.splitlines() if not _IGNORED_LINE.search(line))
    lines = [tokens for line in kept if (tokens := _tokens(line))]
    if not any(token.isalpha() for tokens in lines for token in tokens):
        return np.zeros(0, np.uint32)
    words = [token.lower() for tokens in lines for token in (*tokens, "\n")]
    outlines = list(map(_outline, lines))
    features = [
        *words,
        *outlines,
        *map(" ".join, chain(pairwise(["", *words]), pairwise(["", *outlines, ""]))),
    ]
    return np.array(sorted({zlib.crc32(feature.encode()) for feature in features}), np.uint32)


def _tokens(line: str) -> list[str]:
    """Numbers and ids are left out, and all names in snake case become one token."""
    found = _TOKEN.findall(_REFERENCE.sub("", line))
    return [
        "_" if "_" in token else token for token in found if not token.isalnum() or token.isalpha()
    ]


def _outline(tokens: list[str]) -> str:
    """How a line starts and ends, and roughly how long it is."""
    first, second, last = (
        ("A" if token[0].isupper() else "a") if token.isalpha() else token
        for token in (tokens[0], tokens[:2][-1], tokens[-1])
    )
    return f"<{first}{second}{last}{(len(tokens) ** 2).bit_length()}>"


class MessageModel(Struct, frozen=True):
    """A logistic regression over hashed words and word pairs."""

    keys: Hashes
    """Ascending."""
    weights: NDArray[np.float16]
    floor: Reals
    """The logit that few of people's messages exceed. Only the part above it is support."""
    cap: Reals
    """The most that a message can add to the logit of a change."""

    def __post_init__(self) -> None:
        shapes = (self.keys.shape, self.weights.shape, self.floor.shape, self.cap.shape)
        if shapes != ((self.keys.size,), (self.keys.size,), (), ()) or self.cap < 0:
            raise ValueError("its message part has the wrong shape")

    def logit(self, message: str) -> float | None:
        """None for a message without words."""
        if not len(keys := message_keys(message)):
            return None
        found = find_keys(self.keys, keys) if len(self.keys) else np.zeros(0, np.intp)
        total = self.weights[found[found >= 0]].sum(dtype=np.float64)
        return float(total / np.sqrt(len(keys) + LENGTH_FLOOR))

    def support(self, logits: Reals) -> Reals:
        """What messages with these logits add to their code's. NaN stands for no message."""
        return np.clip(_STEEPNESS * np.nan_to_num(logits - self.floor), 0, self.cap)

"""Fill-in-the-middle prompts, recognised by the tokens in a model's vocabulary."""

from collections.abc import Container
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class InfillFormat:
    """A prompt is `opening`, the text before the gap, `gap`, the text after it, and `closing`."""

    opening: tuple[str, ...]
    gap: tuple[str, ...]
    closing: tuple[str, ...]


FORMATS = {
    "InCoder": InfillFormat(("<|endoftext|>",), ("<|mask:0|>",), ("<|mask:1|>", "<|mask:0|>")),
    "StarCoder": InfillFormat(("<fim_prefix>",), ("<fim_suffix>",), ("<fim_middle>",)),
    "Qwen2.5-Coder": InfillFormat(("<|fim_prefix|>",), ("<|fim_suffix|>",), ("<|fim_middle|>",)),
}

END_MARKERS = ("<|endoftext|>", "<|endofmask|>", "<|fim_pad|>", "<|file_sep|>", "<|repo_name|>")
"""Tokens that end a refill, though a tokenizer may not list them as special."""


def infill_format(vocabulary: Container[str]) -> InfillFormat | None:
    for known in FORMATS.values():
        if all(token in vocabulary for token in known.opening + known.gap + known.closing):
            return known
    return None

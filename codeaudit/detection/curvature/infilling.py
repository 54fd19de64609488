"""Mask lines of a passage and let a model write them again."""

import random
import re
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cache

import torch

from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.branches import Branches, require_separate_branches
from codeaudit.detection.curvature.language_model import CODE_TOKENS, LanguageModel

TEMPERATURE = 0.7
_REFILLS_AT_ONCE = 20
# It starts one character before the text of a line, which is where tokenizers split indentation.
_FILLED_LINE = re.compile(r"[^\S\n]?\S.*\n?")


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


@dataclass(slots=True)
class Gap:
    before: str
    masked: str
    after: str
    draw: random.Random
    tokens: list[int] = field(default_factory=list)
    """The refill so far."""


def mask_lines(code: str, lines: int, draw: random.Random) -> Gap:
    """A random run of lines that are not blank; all of them, where there are too few."""
    filled = [match.span() for match in _FILLED_LINE.finditer(code)] or [(0, len(code))]
    lines = min(lines, len(filled))
    first = draw.randrange(len(filled) - lines + 1)
    start, end = filled[first][0], filled[first + lines - 1][1]
    return Gap(code[:start], code[start:end], code[end:], draw)


class Infiller:
    def __init__(self, model: LanguageModel) -> None:
        require_separate_branches(model)
        self._model = model
        self._ids: dict[str, int] = model.tokenizer.get_vocab()
        self._format = infill_format(self._ids)
        markers = [*END_MARKERS, *model.tokenizer.all_special_tokens]
        if self._format:
            markers += self._format.opening + self._format.gap + self._format.closing
        self._ends = {self._ids[marker] for marker in markers if marker in self._ids}

    def refills(self, passage: Passage, lines: int, count: int, seed: int) -> list[Passage]:
        """Each has its own gap and its own random numbers, so none depends on the others."""
        draws = (random.Random(f"{seed} {index} {passage.code}") for index in range(count))
        gaps = [mask_lines(passage.code, lines, draw) for draw in draws]
        longest = max(gaps, key=lambda gap: len(gap.before))
        branches = Branches(self._model, self._opening(passage.context + longest.before))
        for start in range(0, count, _REFILLS_AT_ONCE):
            self._sample(branches, passage.context, gaps[start : start + _REFILLS_AT_ONCE])
        return [Passage(passage.context, gap.before + self._text(gap) + gap.after) for gap in gaps]

    def prompt(self, before: str, after: str) -> list[int]:
        if not self._format:
            return self._opening(before)
        gap, closing = self._markers(self._format.gap), self._markers(self._format.closing)
        return self._opening(before) + gap + self._model.encode(after) + closing

    def _opening(self, before: str) -> list[int]:
        start = self._markers(self._format.opening) if self._format else [self._model.start_token]
        return start + self._model.encode(before)

    def _markers(self, names: tuple[str, ...]) -> list[int]:
        return [self._ids[name] for name in names]

    def _sample(self, branches: Branches, context: str, gaps: list[Gap]) -> None:
        prompts = [self.prompt(context + gap.before, gap.after) for gap in gaps]
        # A small model can repeat itself for ever.
        limits = [
            min(len(self._model.encode(gap.masked)) * 3 // 2 + 8, CODE_TOKENS) for gap in gaps
        ]
        log_probs = torch.cat(branches.fork(prompts, [1] * len(gaps)))
        growing = list(range(len(gaps)))
        while True:
            sampled = _draw_tokens(log_probs, [gaps[branch].draw.random() for branch in growing])
            added = {}
            for branch, token in zip(growing, sampled, strict=True):
                if token not in self._ends:
                    (gap := gaps[branch]).tokens.append(token)
                    if len(gap.tokens) < limits[branch] and self._last_line_end(gap) is None:
                        added[branch] = token
            if not (growing := list(added)):
                return
            log_probs = branches.extend(added)

    def _last_line_end(self, gap: Gap) -> int | None:
        """A model that cannot see past the gap is stopped after as many lines as were masked."""
        if self._format:
            return None
        written = _FILLED_LINE.finditer(self._model.decode(gap.tokens))
        ends = [line.end() for line in written if line[0].endswith("\n")]
        wanted = max(1, len(_FILLED_LINE.findall(gap.masked)))
        return ends[wanted - 1] if len(ends) >= wanted else None

    def _text(self, gap: Gap) -> str:
        return self._model.decode(gap.tokens)[: self._last_line_end(gap)].removesuffix("\n") + "\n"


load_infiller = cache(Infiller)


def _draw_tokens(log_probs: torch.Tensor, uniforms: list[float]) -> list[int]:
    """By the inverse distribution function, so that a seed means the same on every device."""
    cumulative = (log_probs / TEMPERATURE).softmax(-1).cpu().cumsum(-1)
    targets = torch.tensor(uniforms)[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, targets)[:, 0].tolist()

"""Run many variants of one text as a single sequence, in which their common start occurs once.

Each token belongs to the trunk or to one branch. The attention mask lets it see its own branch, and
the trunk up to where that branch forks.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import torch
from transformers import DynamicCache

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.curvature.language_model import LanguageModel

_TRUNK = -1


class Branches:
    def __init__(self, model: LanguageModel, trunk: list[int], keep: int = 1) -> None:
        self._model, self._trunk, self._cache = model, trunk, DynamicCache()
        self.trunk_log_probs = model.log_probs(trunk, keep, cache=self._cache, use_cache=True)

    def fork(self, texts: Sequence[list[int]], keep: Sequence[int]) -> list[torch.Tensor]:
        """Replace all branches. For each text, the distributions after its last `keep` tokens."""
        self._cache.crop(len(self._trunk) - self._cache.get_seq_length())
        self._owners = torch.full((len(self._trunk),), _TRUNK)
        self._positions = torch.arange(len(self._trunk))
        self._lengths = [
            min(shared_length(self._trunk, text), len(text) - kept)
            for text, kept in zip(texts, keep, strict=True)
        ]
        self._forks = torch.tensor(self._lengths)
        pieces = {branch: text[self._lengths[branch] :] for branch, text in enumerate(texts)}
        return list(self._run(pieces, keep).split(list(keep)))  # type: ignore[no-untyped-call]

    def extend(self, tokens: Mapping[int, int]) -> torch.Tensor:
        """Add one token to some of the branches, and give the distribution after each."""
        return self._run({branch: [token] for branch, token in tokens.items()}, [1] * len(tokens))

    def _run(self, pieces: Mapping[int, list[int]], keep: Sequence[int]) -> torch.Tensor:
        tokens: list[int] = []
        places: list[tuple[int, int]] = []
        kept: list[int] = []
        for (branch, piece), count in zip(pieces.items(), keep, strict=True):
            tokens += piece
            places += [(branch, self._lengths[branch] + at) for at in range(len(piece))]
            kept += range(len(tokens) - count, len(tokens))
            self._lengths[branch] += len(piece)
        owners, positions = torch.tensor(places).T
        self._owners = torch.cat([self._owners, owners])
        self._positions = torch.cat([self._positions, positions])
        own = (self._owners == owners[:, None]) & (self._positions <= positions[:, None])
        inherited = (self._owners == _TRUNK) & (self._positions < self._forks[owners, None])
        device, dtype = self._model.network.device, self._model.network.dtype
        mask = torch.where(own | inherited, 0.0, torch.finfo(dtype).min).to(device, dtype)
        return self._model.log_probs(
            tokens,
            torch.tensor(kept, device=device),
            attention_mask=mask[None, None],
            position_ids=positions[None].to(device),
            cache=self._cache,
            use_cache=True,
        )


def shared_length(left: list[int], right: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differences, min(len(left), len(right)))


@cache
def require_separate_branches(model: LanguageModel) -> None:
    """Recurrent layers and position biases ignore the mask, or the positions, without a word."""
    trunk = model.encode("for name in sorted(names):")
    texts = [trunk[:1] + trunk[::-1], trunk[:2] + trunk[:3]]
    try:
        _, branched = Branches(model, trunk).fork(texts, [1, 1])
        alone = model.log_probs(texts[1], 1, use_cache=False)
        divergence = float((alone.exp() * (alone - branched)).sum())
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        divergence = torch.inf
    if not divergence < 0.02:
        raise CodeauditError(
            f"{model.name} does not follow attention masks and positions, as `perturb` needs"
        )

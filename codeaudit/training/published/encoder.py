"""The mean of an encoder's CLS vector, which is what the paper keeps of an embedding."""

from functools import cache, partial
from typing import Any

import torch
from transformers import AutoModel

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.curvature.language_model import load_pretrained
from codeaudit.detection.curvature.settings import model_identity
from codeaudit.plumbing.cache import Cache, cache_key

_MAX_TOKENS = 512
_TEXTS_AT_ONCE = 32


def cls_means(name: str, texts: list[str]) -> list[float]:
    key = partial(cache_key, "cls mean", model_identity(name))
    return Cache().map(partial(_encode, name), texts, key)


@cache
def _load(name: str) -> tuple[Any, Any]:
    network, tokenizer = load_pretrained(AutoModel, name, "auto")
    if tokenizer.cls_token is None:
        raise CodeauditError(f"{name} is no encoder: it has no CLS token")
    return network, tokenizer


def _encode(name: str, texts: list[str]) -> list[float]:
    network, tokenizer = _load(name)
    tokens = tokenizer(texts, truncation=True, max_length=_MAX_TOKENS).input_ids
    # Texts of like length need little padding.
    order = sorted(range(len(texts)), key=lambda at: len(tokens[at]))
    means: dict[int, float] = {}
    for start in range(0, len(order), _TEXTS_AT_ONCE):
        chunk = order[start : start + _TEXTS_AT_ONCE]
        inputs = tokenizer.pad({"input_ids": [tokens[at] for at in chunk]}, return_tensors="pt")
        with torch.inference_mode():
            states = network(**inputs.to(network.device)).last_hidden_state
        means.update(zip(chunk, states[:, 0].float().mean(-1).tolist(), strict=True))
    return [means[at] for at in range(len(texts))]

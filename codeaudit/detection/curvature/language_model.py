"""A causal language model, and passages as its tokens."""

import tempfile
from contextlib import chdir, suppress
from functools import cache
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM

from codeaudit.core.errors import CodeauditError
from codeaudit.core.findings import Passage
from codeaudit.detection.curvature.settings import model_folder

CONTEXT_TOKENS = 128
CODE_TOKENS = 384


def load_pretrained(architecture: Any, name: str, device_name: str) -> tuple[Any, Any]:
    """`architecture` is one of the `AutoModel` classes."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    device, folder = _device(device_name), model_folder(name)

    def load(local_files_only: bool) -> tuple[Any, Any]:
        source = str(folder or name)
        options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": local_files_only}
        config = transformers.AutoConfig.from_pretrained(source, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, **options)
        if not tokenizer.encode("code", add_special_tokens=False):
            raise ValueError("it has no tokenizer")
        model, loading = architecture.from_pretrained(
            source,
            dtype=_precision(config.dtype, device),
            # A folder may lie in the scanned repository, and the older format is a pickle.
            use_safetensors=True if folder else None,
            output_loading_info=True,
            **options,
        )
        # An encoder's pooler is often left out, and nothing here reads it.
        if absent := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
            raise ValueError(f"it has no weights for {absent[0]}")
        return model.to(device).eval().requires_grad_(False), tokenizer

    # Transformers prefers a folder below the working directory to the hub's model of that name.
    with tempfile.TemporaryDirectory(prefix="codeaudit-") as empty, chdir(empty):
        if not folder:
            with suppress(OSError, ValueError):
                return load(local_files_only=True)
        try:
            return load(local_files_only=bool(folder))
        except Exception as error:  # Each file format fails with a type of its own.
            cause = str(error).strip().partition("\n")[0]
            raise CodeauditError(f"cannot load the model {name}: {cause}") from error


def _device(name: str) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, is_present in present.items() if is_present)
    if not present.get(name):
        raise CodeauditError(f"PyTorch finds no {name} device")
    return torch.device(name)


def _precision(stored: torch.dtype | None, device: torch.device) -> torch.dtype:
    """Halve only a model that was stored so: bfloat16 ruins the logits of Pythia, for one."""
    if device.type == "cpu":
        is_faster = stored == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported()
        return torch.bfloat16 if is_faster else torch.float32
    return stored or torch.float32


class LanguageModel:
    def __init__(self, name: str, device: str) -> None:
        self.name = name
        self.network, self.tokenizer = load_pretrained(AutoModelForCausalLM, name, device)
        starts = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        if starts == (None, None):
            raise CodeauditError(f"{name} has no token to start a text with")
        self.start_token: int = next(token for token in starts if token is not None)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenize(text).input_ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def shorten(self, passage: Passage) -> Passage:
        """Keep the end of the context and the start of the code, in whole lines if it can."""
        context, code = passage.context, passage.code
        if above := self._tokenize(context).offset_mapping[:-CONTEXT_TOKENS]:
            context = context[above[-1][1] :].partition("\n")[2]
        if below := self._tokenize(code).offset_mapping[CODE_TOKENS:]:
            code = code[: code.rfind("\n", 0, below[0][0]) + 1 or below[0][0]]
        return Passage(context, code)

    def tokens_and_tail(self, passage: Passage, gamma: float) -> tuple[list[int], int]:
        """All tokens, and how many at the end are scored."""
        # As one text, since a token may span a line end and the next line's indentation.
        encoded = self._tokenize(passage.context + passage.code)
        in_code = sum(end > len(passage.context) for _, end in encoded.offset_mapping)
        return [self.start_token, *encoded.input_ids], tail_length(in_code, gamma)

    def log_probs(self, tokens: list[int], keep: int | torch.Tensor, **inputs: Any) -> torch.Tensor:
        """The distribution of the next token after each kept position: the last few, or any."""
        ids = torch.tensor([tokens], device=self.network.device)
        with torch.inference_mode():
            logits: torch.Tensor = self.network(ids, logits_to_keep=keep, **inputs).logits[0]
        return logits.log_softmax(-1, dtype=torch.float32)

    def _tokenize(self, text: str) -> Any:
        # Scanned code may well spell out a special token.
        return self.tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )


load_language_model = cache(LanguageModel)


def tail_length(tokens: int, gamma: float) -> int:
    return max(1, tokens - int(gamma * tokens))


def chosen(log_probs: torch.Tensor, tokens: list[int]) -> torch.Tensor:
    """From each row, the entry of its token."""
    return log_probs[range(len(tokens)), tokens]

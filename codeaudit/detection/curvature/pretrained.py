"""Load a Hugging Face model and its tokenizer, running none of the model's own code."""

import tempfile
from contextlib import chdir, suppress
from typing import Any

import torch
import transformers

from codeaudit.core.errors import CodeauditError
from codeaudit.detection.curvature.locations import model_folder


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

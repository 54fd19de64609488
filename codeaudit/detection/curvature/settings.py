"""How curvature is measured, with which models, and where human code lies under those settings."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codeaudit.core.errors import CodeauditError

Mode = Literal["fast", "perturb"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"
DEFAULT_GAMMAS: dict[Mode, float] = {"fast": 0.0, "perturb": 0.9}
PRESETS = {"paper": ("NinedayWang/PolyCoder-160M", "facebook/incoder-6B")}
"""A surrogate and its infilling model."""
TABLE = Path(__file__).with_name("human_quantiles.json")
"""By method: the percentiles measured, and their values. See `experiments.human_quantiles`."""


class CurvatureSettings(Struct, frozen=True):
    mode: Mode
    surrogate: str
    infiller: str
    gamma: float
    """The share of a group's tokens that only serves as context for the rest."""
    masked_lines: int = 8
    perturbations: int = 20
    seed: int = 0
    budget: int = 50
    """Groups measured in one run at most; 0 for all."""
    device: str = "auto"

    @classmethod
    def of(
        cls,
        mode: Mode,
        model: str = DEFAULT_MODEL,
        infiller: str | None = None,
        gamma: float | None = None,
        **others: int | str,
    ) -> "CurvatureSettings":
        """`model` may be a preset. Without an infilling model the surrogate refills."""
        surrogate, its_infiller = PRESETS.get(model, (model, model))
        gamma = DEFAULT_GAMMAS[mode] if gamma is None else float(gamma)
        return cls(mode, surrogate, infiller or its_infiller, gamma, **others)  # type: ignore[arg-type]

    @property
    def models(self) -> tuple[str, ...]:
        return (self.surrogate,) if self.mode == "fast" else (self.surrogate, self.infiller)

    @property
    def method(self) -> str:
        """Names all that shapes the distribution of values."""
        masking = f" m={self.masked_lines} N={self.perturbations}" if self.mode == "perturb" else ""
        return f"{self.mode} {' '.join(self.models)} gamma={self.gamma}{masking}"


def is_path(name: str) -> bool:
    """Only a name spelled as a path is one: a scanned repository may hold any `OWNER/NAME`."""
    return name.startswith((".", "~")) or Path(name).is_absolute()


def model_folder(name: str) -> Path | None:
    if not is_path(name):
        return None
    if not (folder := Path(name).expanduser().resolve()).is_dir():
        raise CodeauditError(f"{name} is not a folder")
    return folder


def model_identity(name: str) -> str:
    """For cache keys: it changes when a folder's files do."""
    if not (folder := model_folder(name)):
        return name
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


@cache
def _table() -> dict[str, dict[str, list[float]]]:
    return dict(json.loads(TABLE.read_text(encoding="utf-8")))


def percentile(value: float, settings: CurvatureSettings) -> int | None:
    """None for a model or setting that was not measured. It stops at the table's ends."""
    import numpy as np

    if not (measured := _table().get(settings.method)):
        return None
    return round(float(np.interp(value, measured["values"], measured["percentiles"])))

"""How curvature is measured."""

from typing import Literal

from msgspec import Struct

Mode = Literal["fast", "perturb"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"
DEFAULT_GAMMAS: dict[Mode, float] = {"fast": 0.0, "perturb": 0.9}
PRESETS = {"paper": ("NinedayWang/PolyCoder-160M", "facebook/incoder-6B")}
"""A surrogate and its infilling model."""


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

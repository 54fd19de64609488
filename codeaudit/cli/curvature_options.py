"""`--curvature` and its settings."""

import functools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from codeaudit.config.schema import Settings
from codeaudit.detection.curvature.settings import (
    DEFAULT_GAMMAS,
    DEFAULT_MODEL,
    CurvatureSettings,
    is_path,
)

if TYPE_CHECKING:
    from codeaudit.cli.options import Command

_DEFAULTS = CurvatureSettings.of("perturb")


def _model(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    """A hook runs in another directory than the one it was installed from."""
    return str(Path(name).expanduser().absolute()) if name and is_path(name) else name


def _finite(context: click.Context, option: click.Parameter, share: float | None) -> float | None:
    if share is not None and math.isnan(share):
        raise click.BadParameter("it is not a number")
    return share


_OPTIONS = (
    click.option(
        "--curvature",
        type=click.Choice(list(DEFAULT_GAMMAS)),
        help="Add a language model's second opinion, which changes no verdict. Slow.",
    ),
    click.option(
        "--curvature-model",
        metavar="NAME",
        callback=_model,
        help=f"A Hugging Face name, a ./folder, or the preset paper.  [default: {DEFAULT_MODEL}]",
    ),
    click.option(
        "--curvature-budget",
        type=click.IntRange(min=0),
        metavar="N",
        help=f"Measure the N least certain groups; 0 for all.  [default: {_DEFAULTS.budget}]",
    ),
    click.option(
        "--curvature-gamma",
        type=click.FloatRange(0, 1, max_open=True),
        metavar="SHARE",
        callback=_finite,
        help="Leave this share of a group's tokens unscored.  "
        "[default: {fast:g} for fast, {perturb:g} for perturb]".format(**DEFAULT_GAMMAS),
    ),
    click.option(
        "--curvature-device",
        type=click.Choice(["auto", "cpu", "cuda", "mps"]),
        help="Where the model runs.  [default: auto]",
    ),
    click.option(
        "--curvature-infiller",
        metavar="NAME",
        callback=_model,
        help="perturb: the model that refills lines.  [default: the same model]",
    ),
    click.option(
        "--curvature-masked-lines",
        type=click.IntRange(min=1),
        metavar="M",
        help=f"perturb: lines to mask.  [default: {_DEFAULTS.masked_lines}]",
    ),
    click.option(
        "--curvature-perturbations",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"perturb: refills of each group.  [default: {_DEFAULTS.perturbations}]",
    ),
    click.option(
        "--curvature-seed", type=int, metavar="N", help="perturb: seeds the refills.  [default: 0]"
    ),
)


def curvature_options(command: "Command") -> "Command":
    """Adds to the `settings` that `scoring_options` passes."""

    @functools.wraps(command)
    def with_settings(settings: Settings, curvature: Any, **others: Any) -> Any:
        names = [name for name in others if name.startswith("curvature_")]
        values = {name.removeprefix("curvature_"): others.pop(name) for name in names}
        given = {name: value for name, value in values.items() if value is not None}
        if curvature:
            wanted = CurvatureSettings.of(curvature, **given)
            settings = replace(settings, curvature=wanted)
            # `hook run` finds out later, where it knows whether a failure may stop git.
            if click.get_current_context().command.name != "run":
                from codeaudit.engine.curvature import check_ready

                check_ready(wanted)
        elif given:
            option = next(iter(given)).replace("_", "-")
            raise click.UsageError(f"--curvature-{option} needs --curvature")
        return command(settings=settings, **others)

    decorated: Command = with_settings
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated

"""What `train` and `eval` both take to run one of the nested-bigram paper's methods."""

import functools
from collections.abc import Iterable
from typing import Any

import click
from click.core import ParameterSource

from codeaudit.cli.options import Command

OWN_METHOD = "ensemble"
_SETTINGS = ("classifier", "group_lines", "bin_width", "encoder")


def method_options(command: Command) -> Command:
    """Passes `recipe`, which is None for the product's own method."""

    @click.option(
        "--method",
        default=OWN_METHOD,
        metavar="NAME",
        help=f"The {OWN_METHOD} that scans, or for comparison a published one, such as ewd-nb-f.",
    )
    @click.option("--classifier", metavar="NAME", help="With --method: in place of catboost.")
    @click.option(
        "--group-lines",
        type=click.IntRange(10, 70),
        metavar="N",
        help="With --method: groups of exactly N lines, in place of a scan's.",
    )
    @click.option(
        "--bin-width",
        type=click.IntRange(1, 2**31),
        metavar="N",
        help="With an ewd method: bigrams a bin.",
    )
    @click.option(
        "--encoder",
        metavar="NAME",
        help="With cbn or cbnb: a Hugging Face encoder, or the ./path of its folder.",
    )
    @functools.wraps(command)
    def with_recipe(method: str, **others: Any) -> Any:
        settings = {name: its for name in _SETTINGS if (its := others.pop(name)) is not None}
        if method == OWN_METHOD:
            refuse_options(_SETTINGS, "needs one of the paper's methods: give --method")
            return command(recipe=None, **others)
        from codeaudit.training.published.recipe import CLASSIFIERS, METHODS, Recipe

        recipe = Recipe(method, **settings)
        for name, known in (("method", METHODS), ("classifier", CLASSIFIERS)):
            if getattr(recipe, name) not in known:
                raise click.UsageError(f"--{name} must be one of {', '.join(known)}")
        return command(recipe=recipe, **others)

    return with_recipe


def refuse_options(names: Iterable[str], why: str) -> None:
    """An option that would be ignored is a mistake."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} {why}")

"""Options that several commands share. Each decorator hands its command one object."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from codeaudit.cli.curvature_options import curvature_options
from codeaudit.cli.output import Outputs
from codeaudit.config.policy import Contributor
from codeaudit.config.schema import RATES_BY_NAME, FailOn, Request, Settings
from codeaudit.core.errors import needs_extra
from codeaudit.core.results import Declaration
from codeaudit.plumbing.sequences import group_by
from codeaudit.plumbing.workers import available_cores
from codeaudit.report import FORMATS

Command = Callable[..., Any]


class Sectioned(click.Command):
    """Its help lists the options for curvature under a heading of their own."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = filter(None, (param.get_help_record(ctx) for param in self.get_params(ctx)))
        sections = group_by(rows, lambda row: row[0].startswith("--curvature"))
        for is_curvature, own in sorted(sections.items()):
            with formatter.section("Curvature options" if is_curvature else "Options"):
                formatter.write_dl(own)


def _absolute(context: click.Context, option: click.Parameter, path: str | None) -> Path | None:
    """Links stay unresolved: under a gate, the change may have set them."""
    return Path(os.path.normpath(Path(path).absolute())) if path else None


def _not_blank(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("it must not be empty")
    return text


jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(min=1),
    default=available_cores,
    metavar="N",
    help="Worker processes at most.  [default: one a core]",
)
model_option = click.option(
    "--model",
    type=click.Path(),
    callback=_absolute,
    metavar="PATH",
    help="A model from `codeaudit train`, in place of the bundled one.",
)


def scoring_options(command: Command) -> Command:
    """Passes `settings`."""

    @model_option
    @jobs_option
    @click.option("--no-cache", is_flag=True, help="Neither read nor write cached scores.")
    @functools.wraps(command)
    def with_settings(model: Path | None, jobs: int, no_cache: bool, **others: Any) -> Any:
        return command(settings=Settings(model=model, jobs=jobs, cache=not no_cache), **others)

    return with_settings


def rule_options(command: Command) -> Command:
    """Passes `request`, which holds the scoring options too."""

    @click.option(
        "--fail-on",
        type=click.Choice([level.value for level in FailOn]),
        help="Exit with 1 on such AI-written code.  [default: as configured, else nothing]",
    )
    @click.option(
        "--false-alarm-rate",
        type=click.Choice(list(RATES_BY_NAME)),
        help="The share of human-written changes that may get a finding.  [default: 1%]",
    )
    @click.option(
        "--config",
        type=click.Path(),
        callback=_absolute,
        metavar="FILE",
        help="Settings, in place of the repository's.",
    )
    @click.option(
        "--rules-from", metavar="REV", help="Take the rules from REV, not the change's target."
    )
    @click.option(
        "--declare",
        metavar="AGENT",
        callback=_not_blank,
        help="Declare the whole change as written with AGENT.",
    )
    @click.option(
        "--overrule",
        metavar="REASON",
        callback=_not_blank,
        help="Set the findings aside, and record why.",
    )
    @click.option(
        "--no-source", is_flag=True, help="Leave all source and quotations out of every report."
    )
    @click.option(
        "--contributor",
        metavar="USER",
        callback=_not_blank,
        help="Who brings the change, as you vouch. The policy may exempt them.",
    )
    @scoring_options
    @curvature_options
    @functools.wraps(command)
    def with_request(
        settings: Settings,
        fail_on: str | None,
        false_alarm_rate: str | None,
        config: Path | None,
        rules_from: str | None,
        declare: str | None,
        overrule: str | None,
        contributor: str | None,
        no_source: bool,
        **others: Any,
    ) -> Any:
        request = Request(
            settings,
            fail_on=FailOn(fail_on) if fail_on else None,
            false_alarm_rate=RATES_BY_NAME.get(false_alarm_rate or ""),
            config=config,
            rules_from=rules_from,
            declared=(Declaration(declare, "option", None),) if declare else (),
            overruled=overrule,
            contributor=Contributor(contributor) if contributor else None,
            no_source=no_source,
        )
        return command(request=request, **others)

    return with_request


def output_options(command: Command) -> Command:
    """Passes `outputs`."""

    @click.option(
        "--format",
        "format_name",
        type=click.Choice(FORMATS),
        default="terminal",
        show_default=True,
        help="What goes to standard output.",
    )
    @click.option(
        "--output",
        "files",
        multiple=True,
        metavar="FORMAT=FILE",
        callback=_parse_outputs,
        help="Also write a report to a file. Repeatable.",
    )
    @functools.wraps(command)
    def with_outputs(format_name: str, files: tuple[tuple[str, Path], ...], **others: Any) -> Any:
        outputs = Outputs(format_name, files)
        if outputs.includes("html"):
            # Said now, not after an hour of scanning.
            with needs_extra("html"):
                import jinja2  # noqa: F401
        return command(outputs=outputs, **others)

    return with_outputs


def _parse_outputs(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> tuple[tuple[str, Path], ...]:
    files: dict[Path, str] = {}
    for value in values:
        format_name, _, name = value.partition("=")
        if format_name not in FORMATS or not name:
            raise click.BadParameter(
                f"{value!r} is not FORMAT=FILE with one of {', '.join(FORMATS)}"
            )
        if files.setdefault(Path(name), format_name) != format_name:
            raise click.BadParameter(f"{name!r} is named for two formats")
    return tuple((format_name, path) for path, format_name in files.items())

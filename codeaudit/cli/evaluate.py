"""`codeaudit eval`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from codeaudit.cli.corpus_options import Corpus, corpus_options
from codeaudit.cli.method_options import method_options, refuse_options
from codeaudit.cli.options import model_option
from codeaudit.cli.output import progress_bar
from codeaudit.config.schema import Settings
from codeaudit.core.errors import needs_extra

if TYPE_CHECKING:
    from codeaudit.training.published.recipe import Recipe


@click.command("eval")
@method_options
@corpus_options
@model_option
@click.option(
    "--robustness",
    is_flag=True,
    help="Also judge the commits stripped of comments, formatted, renamed, revised and pasted.",
)
@click.option(
    "--plots",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write ROC and calibration plots to this PNG file.",
)
@click.option(
    "--card",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Also put the figures into this model card.",
)
def evaluate(
    corpus: Corpus,
    recipe: "Recipe | None",
    languages: tuple[str, ...],
    seed: int,
    jobs: int,
    model: Path | None,
    robustness: bool,
    plots: Path | None,
    card: Path | None,
) -> None:
    """Measure a model's errors on labelled commits of owners it was not trained on.

    Each DATA is a table of labelled commits, or a folder per class, as for `train`. One of the
    paper's methods is cross-validated on DATA. The figures are printed as Markdown.

    \b
    Examples:
      codeaudit eval models/test.tsv --robustness --plots roc.png
      codeaudit eval authors/ --positive alice --split file --method cnb-f
    """
    from codeaudit.detection.header import HEADER_NAME, open_model
    from codeaudit.training.table import in_languages, read_table

    listed = [row for path in corpus.tables for row in read_table(path)]
    rows = in_languages([*listed, *corpus.folder_rows], languages)
    method: Recipe | Path | None = recipe
    if recipe:
        refuse_options(["model"], "already has its method: leave out --method")
    elif model:
        with open_model(model) as archive:
            method = None if HEADER_NAME in archive.namelist() else model
    if method:
        refuse_options(["robustness", "plots", "card"], "is only for the ensemble")
        with needs_extra("research"):
            from codeaudit.training.published.runs import evaluate_method

            figures = evaluate_method(rows, corpus.clones, method, seed, jobs, progress_bar)
        click.echo(figures, nl=False)
        return

    with needs_extra("train"):
        from codeaudit.training.card import add_evaluation
        from codeaudit.training.evaluation import evaluate as judge
        from codeaudit.training.evaluation import summarise
        from codeaudit.training.plots import write_plots

    settings = Settings(model=model, jobs=jobs)
    outcomes = judge(rows, corpus.clones, settings, robustness, seed, progress_bar)
    figures = summarise(rows, outcomes, settings, robustness)
    click.echo(figures, nl=False)
    if plots:
        write_plots(outcomes, plots)
    if card:
        add_evaluation(card, figures)

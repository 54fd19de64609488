"""`codeaudit train`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from codeaudit.cli.corpus_options import Corpus, corpus_options
from codeaudit.cli.method_options import method_options
from codeaudit.cli.output import progress_bar
from codeaudit.core.errors import CodeauditError, needs_extra

if TYPE_CHECKING:
    from codeaudit.training.published.recipe import Recipe


@click.command()
@method_options
@corpus_options
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="model.npz",
    show_default=True,
    help="The model file. Its card (.md) and its commits (.tsv) are written beside it.",
)
@click.option(
    "--holdout",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A table of commits, or a list of owners, to keep out of training. Repeatable.",
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where extracted groups are kept, so that a run resumes.  [default: in the cache]",
)
@click.option(
    "--offline", is_flag=True, help="Clone nothing, and leave out the repositories without a clone."
)
def train(
    corpus: Corpus,
    recipe: "Recipe | None",
    languages: tuple[str, ...],
    seed: int,
    jobs: int,
    output: Path,
    holdout: tuple[Path, ...],
    work: Path | None,
    offline: bool,
) -> None:
    """Train a model on real commits.

    Each DATA is a tab-separated table. With the columns repo (OWNER/NAME), commit, language and
    label, it lists labelled commits. With repo alone, and ai_free (yes or no) if you know it, it
    lists repositories whose history is labelled by rule. DATA may also be a folder that holds a
    folder of source files for each class.

    \b
    Examples:
      codeaudit train models/default.tsv models/repos.tsv --output models/default.npz
      codeaudit train models/default.tsv our-repos.tsv --output ours.npz
      codeaudit train samples/ --method ewd-nb-f --group-lines 40 --output paper.npz
    """
    from codeaudit.plumbing.cache import cache_directory
    from codeaudit.training.gathering import Holdout, gather_rows
    from codeaudit.training.table import column_names, in_languages

    extra = "research" if recipe else "train"
    with needs_extra(extra):
        from codeaudit.training.fit import train as fit

    # Only the one table of commits may be replaced, by all the commits that were used.
    used_list = output.with_suffix(".tsv").resolve()
    of_commits = [path for path in corpus.tables if "commit" in column_names(path)]
    protected = [path for path in corpus.tables if of_commits != [path]]
    if used_list in map(Path.resolve, (*holdout, *protected)):
        raise CodeauditError(f"the list of commits used would replace {used_list}: change --output")
    work = work or (cache_directory() or output.parent) / "training"
    gathered = gather_rows(
        corpus.tables, corpus.clones, offline, Holdout.read(holdout), work, seed, jobs, progress_bar
    )
    for title, repos in (("Held out", gathered.held_out), ("No clone", gathered.missing)):
        if repos:
            click.echo(f"{title}: {', '.join(repos)}")
    rows = in_languages([*gathered.rows, *corpus.folder_rows], languages)
    if recipe:
        with needs_extra(extra):
            from codeaudit.training.published.runs import train_method

            groups = train_method(rows, corpus.clones, recipe, output, seed, jobs, progress_bar)
        click.echo(f"Trained {recipe.method} on {groups:,} groups, for `eval --model`: {output}")
        return
    header, used = fit(rows, corpus.clones, output, work, seed, jobs, progress_bar)
    click.echo(f"Trained model {header.id} on {len(used):,} of {len(rows):,} commits: {output}")
    click.echo(f"Its error rates: {output.with_suffix('.md')}")
    click.echo(f"Its commits: {output.with_suffix('.tsv')}")

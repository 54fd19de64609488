"""What `train` and `eval` both take: tables of commits and their clones, or folders of files."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from codeaudit.cli.options import Command, jobs_option
from codeaudit.languages.registry import FAMILIES

if TYPE_CHECKING:
    from codeaudit.training.clones import Clones
    from codeaudit.training.table import Row


@dataclass(frozen=True, slots=True)
class Corpus:
    tables: list[Path]
    folder_rows: list["Row"]
    clones: "Clones"


def corpus_options(command: Command) -> Command:
    """Passes `corpus`, `languages`, `seed` and `jobs`."""

    @functools.wraps(command)
    def with_corpus(
        data: tuple[Path, ...],
        clones: str,
        remote: str,
        positive: tuple[str, ...],
        split: str,
        **others: Any,
    ) -> Any:
        from codeaudit.training.folders import ClonesAndFolders, commit_files, read_folder

        folders = [path for path in data if path.is_dir()]
        tables = [path for path in data if path not in folders]
        files = [file for path in folders for file in read_folder(path, positive, split == "owner")]
        with tempfile.TemporaryDirectory(prefix="codeaudit-") as scratch:
            rows = list(commit_files(files, Path(scratch)))
            places = ClonesAndFolders(clones, remote, Path(scratch))
            return command(corpus=Corpus(tables, rows, places), **others)

    options = [
        click.argument(
            "data", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
        ),
        click.option(
            "--clones",
            metavar="PATTERN",
            default="../clones/{owner}/{name}.git",
            show_default=True,
            help="Where each repository's clone is, or is to be made.",
        ),
        click.option(
            "--remote",
            metavar="PATTERN",
            default="https://github.com/{owner}/{name}.git",
            show_default=True,
            help="Where a missing clone comes from.",
        ),
        click.option(
            "--positive",
            metavar="CLASS",
            multiple=True,
            default=["ai"],
            show_default=True,
            help="In a folder, the class to tell from all others. Repeatable.",
        ),
        click.option(
            "--split",
            type=click.Choice(["owner", "file"]),
            default="owner",
            show_default=True,
            help="In a folder, what is held out together: each CLASS/OWNER, or each file name.",
        ),
        click.option(
            "--language",
            "languages",
            type=click.Choice(FAMILIES),
            multiple=True,
            help="Use only the rows in this language. Repeatable.",
        ),
        click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
        jobs_option,
    ]
    decorated: Command = with_corpus
    for option in reversed(options):
        decorated = option(decorated)
    return decorated

"""The one place where a failure becomes a message and an exit code."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from codeaudit.core.errors import describe_failure

POLICY_FAILS = 1
COULD_NOT_RUN = 2


@contextmanager
def exit_2_on_failure() -> Iterator[None]:
    """Left alone, Python and Click exit with 1, which here means that the policy failed."""
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("CODEAUDIT_TRACEBACK"):
            raise
        complain(describe_failure(error))
        if isinstance(error, OSError):
            # Python would fail once more, on flushing what a closed pipe or full disk refused.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(COULD_NOT_RUN)


def complain(message: str, prefix: str = "") -> None:
    from codeaudit.report.wording import printable, without_workflow_commands

    with suppress(OSError):
        click.echo(without_workflow_commands(f"{prefix}codeaudit: {printable(message)}"), err=True)

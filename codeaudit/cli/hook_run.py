"""`codeaudit hook run`."""

import functools
import os
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from codeaudit.cli.curvature_options import with_curvature
from codeaudit.cli.failure import complain
from codeaudit.cli.options import Command, output_options, rule_options
from codeaudit.cli.output import Outputs, conclude, show, write_files
from codeaudit.config.policy import FailOn
from codeaudit.config.settings import Request
from codeaudit.core.errors import CodeauditError, describe_failure
from codeaudit.core.results import Report
from codeaudit.integrations.hooks import DEFAULT_BUDGET, HOOK_TYPES

if TYPE_CHECKING:
    from codeaudit.config.setup import Rules

_OVERRULE_VARIABLE = "CODEAUDIT_OVERRULE"


@dataclass(frozen=True, slots=True)
class Server:
    time_budget: float
    allow_unscored: bool
    allow_overrule: bool
    maintainers: tuple[str, ...]


def hook_options(command: Command) -> Command:
    """Passes `request`, `outputs` and `server`."""

    @click.option(
        "--time-budget",
        type=click.FloatRange(min=0, max=86_400),
        default=DEFAULT_BUDGET,
        show_default=True,
        metavar="SECONDS",
        help="pre-receive: stop scoring after this long.",
    )
    @click.option(
        "--allow-unscored", is_flag=True, help="pre-receive: accept what there was no time for."
    )
    @click.option(
        "--allow-overrule",
        is_flag=True,
        help="pre-receive: let anyone push with -o codeaudit.overrule=REASON.",
    )
    @click.option(
        "--maintainer",
        multiple=True,
        metavar="USER",
        help="pre-receive: let only this user overrule. Repeatable.",
    )
    @functools.wraps(command)
    def with_server(
        time_budget: float,
        allow_unscored: bool,
        allow_overrule: bool,
        maintainer: tuple[str, ...],
        **others: Any,
    ) -> Any:
        server = Server(time_budget, allow_unscored, allow_overrule, maintainer)
        return command(server=server, **others)

    return rule_options(output_options(with_server))


@click.command()
@click.argument("hook_type", metavar="TYPE", type=click.Choice(HOOK_TYPES))
@click.argument("arguments", metavar="[GIT'S ARGUMENTS]", nargs=-1)
@hook_options
def run(
    hook_type: str, arguments: tuple[str, ...], request: Request, outputs: Outputs, server: Server
) -> None:
    """Run as git's hook of this type. Without a policy it is advice, and never stops git.

    \b
    Example:
      codeaudit hook run pre-push --fail-on undeclared -- "$@"
    """
    hook = _Hook(request)
    # GitLab shows only such lines in its web pages.
    prefix = "GL-HOOK-ERR: " if hook_type == "pre-receive" and "GL_ID" in os.environ else ""
    try:
        if hook_type == "pre-receive":
            report = hook.receive(server)
        else:
            report = hook.local(hook_type, arguments)
        if report:
            write_files(with_curvature(report, request.settings), outputs.files)
            _show(report, outputs.format)
            conclude(report, prefix)
    except Exception as error:
        if hook.enforces:
            raise
        complain(f"nothing was checked, and git goes on: {describe_failure(error)}")


def _show(report: Report, format_name: str) -> None:
    """With no findings, a few plain lines: they spare the import of rich."""
    from codeaudit.report.curvature import curvature_lines
    from codeaudit.report.wording import headline, notices, skipped_lines

    if format_name != "terminal" or report.changes[0].findings:
        show(report, format_name)
        return
    skipped = (f"Skipped as {line}" for line in skipped_lines(report))
    for line in (headline(report), *curvature_lines(report), *notices(report), *skipped):
        complain(line)


class _Hook:
    """Remembers, for the case of a failure, whether a policy is known to apply."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.enforces = request.fail_on not in (None, FailOn.NOTHING)

    def local(self, hook_type: str, arguments: tuple[str, ...]) -> Report | None:
        if reason := os.environ.get(_OVERRULE_VARIABLE, "").strip():
            self.request = replace(self.request, overruled=reason)
        pushes = hook_type == "pre-push"
        if report := self._push(arguments) if pushes else self._commit(hook_type, arguments):
            report.how_to_overrule = f"run git again with {_OVERRULE_VARIABLE}='your reason' set"
        return report

    def _commit(self, hook_type: str, arguments: tuple[str, ...]) -> Report | None:
        from codeaudit.config.setup import choose_rules
        from codeaudit.git.repository import Repository
        from codeaudit.integrations.hooks.commit import check_commit, commit_span
        from codeaudit.integrations.hooks.install import has_companion, hook_path

        has_message = hook_type == "commit-msg"
        if has_message and not arguments:
            raise CodeauditError("commit-msg needs the message file, as git passes it")
        repository = Repository()
        committing = "GIT_INDEX_FILE" in os.environ and not has_message
        if committing and has_companion(hook_path(repository, hook_type)):
            complain("The staged changes will be checked once the message is written.")
            return None
        span = commit_span(repository, hook_type)
        rules = self._adopt(choose_rules(repository, self.request, span.target, [span.head]))
        return check_commit(repository, span, rules, Path(arguments[0]) if has_message else None)

    def _push(self, arguments: tuple[str, ...]) -> Report:
        from codeaudit.config.setup import choose_rules
        from codeaudit.git.repository import Repository
        from codeaudit.integrations.hooks.push import FIRST_REF_ONLY, Push, framework_push
        from codeaudit.integrations.hooks.updates import parse_updates

        repository = Repository()
        if arguments:
            remote, updates = arguments[0], parse_updates("pre-push", sys.stdin.buffer.read())
        else:
            remote, updates = framework_push(repository)
        push = Push(repository, remote, updates)
        report = push.check(
            self._adopt(choose_rules(repository, self.request, push.target, list(push.tips)))
        )
        report.notices += [] if arguments else [FIRST_REF_ONLY]
        return report

    def receive(self, server: Server) -> Report | None:
        start = time.monotonic()
        from codeaudit.config.setup import is_gate, target_rules
        from codeaudit.git.repository import Repository
        from codeaudit.git.snapshot import Snapshot
        from codeaudit.integrations.hooks import receive
        from codeaudit.integrations.hooks.updates import parse_updates, pushed_tips

        repository = Repository()
        target = receive.server_target(repository)
        self.enforces = is_gate(Snapshot(repository, target), self.request)
        if not (updates := parse_updates("pre-receive", sys.stdin.buffer.read())):
            raise CodeauditError("pre-receive got no input: did an earlier script consume it?")
        granted = receive.granted_overrule(server.allow_overrule, server.maintainers)
        request = replace(
            self.request,
            overruled=granted or self.request.overruled,
            allow_out_of_time=server.allow_unscored,
        )
        tips = list(pushed_tips(repository, updates))
        rules = target_rules(repository, request, target, tips)
        spent = time.monotonic() - start
        report = receive.check_receive(repository, updates, rules, server.time_budget, spent)
        if not report:
            self.enforces &= not server.allow_unscored
            raise CodeauditError("out of time before all commits were read: raise --time-budget")
        report.how_to_overrule = (
            f"a maintainer can overrule this with `git push -o {receive.OVERRULE_OPTION}=REASON`"
            if server.allow_overrule or server.maintainers
            else "the server's administrator can let a maintainer overrule this"
        )
        if not granted and receive.requested_overrule() is not None:
            report.notices.append("The overrule does not count: it needs a reason, and permission.")
        return report

    def _adopt(self, rules: "Rules") -> "Rules":
        self.enforces = rules.policy.enforces
        return rules

"""Run one of git's hooks, and decide whether a failure may stop git."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from codeaudit.config.schema import FailOn, Request
from codeaudit.config.setup import asks_for_policy, checkout, choose_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.scan import scan_change
from codeaudit.engine.targets import NoTargetError
from codeaudit.git.pending import message_file
from codeaudit.git.repository import GitError, Repository
from codeaudit.git.revisions import parse_span, pending_commit, staged_span
from codeaudit.git.snapshot import Snapshot
from codeaudit.integrations.hooks import Server
from codeaudit.integrations.hooks.overrules import record_overrule, recorded_overrule
from codeaudit.plumbing.text import decode
from codeaudit.provenance.commits import read_statement

_OVERRULE_VARIABLE = "CODEAUDIT_OVERRULE"


class Hook:
    def __init__(
        self, name: str, arguments: Sequence[str], request: Request, server: Server
    ) -> None:
        self._name, self._arguments, self._server = name, arguments, server
        self._request = replace(request, awaits_pull_request=True)
        self._sources: list[Snapshot] = []

    def check(self, read_input: Callable[[], bytes]) -> Report | str:
        """Return the report, or else what there is to say as git goes on without one."""
        repository = Repository()
        # The framework's top-level `files` and `exclude` also filter out the message file.
        if self._name.endswith("commit-msg") and not self._arguments and "PRE_COMMIT" in os.environ:
            self._arguments = [str(message_file(repository))]
        if self._name == "prepare-commit-msg":
            from codeaudit.integrations.hooks.prepare import prepare_message

            return prepare_message(repository, self._arguments, self._request)
        self._sources.append(checkout(repository))
        if self._name == "pre-receive":
            from codeaudit.git.defaults import server_defaults
            from codeaudit.integrations.hooks.receive import check_receive

            defaults = server_defaults(repository)
            self._sources = [Snapshot(repository, found.commit) for found in defaults.candidates]
            self._sources.append(Snapshot(repository, None))
            return check_receive(repository, defaults, read_input(), self._request, self._server)
        request = replace(
            self._request,
            overruled=os.environ.get(_OVERRULE_VARIABLE, "").strip() or self._request.overruled,
            how_to_overrule=f"run git again with {_OVERRULE_VARIABLE}='your reason' set",
        )
        if self._name != "pre-push":
            return self._check_commit(repository, request)
        from codeaudit.integrations.hooks.push import Push

        push = Push(repository, self._arguments, read_input, request)
        self._sources.append(Snapshot(repository, push.target))
        report = push.check(request)
        if not request.overruled and (reason := recorded_overrule(repository, report)):
            return push.check(replace(request, overruled=reason))
        return report

    def enforces(self, error: Exception) -> bool:
        """After a failure, tell whether any of the settings that could apply ask for a policy."""
        if self._name == "prepare-commit-msg":
            return False
        if isinstance(error, NoTargetError):
            return True
        if self._request.fail_on:
            return self._request.fail_on is not FailOn.NOTHING
        for source in self._sources:
            with suppress(GitError):
                if asks_for_policy(source, self._request):
                    return True
        return False

    def _check_commit(self, repository: Repository, request: Request) -> Report | str:
        has_message = self._name == "commit-msg"
        if has_message and not self._arguments:
            raise CodeauditError("commit-msg needs the message file, as git passes it")
        if "GIT_INDEX_FILE" in os.environ and not has_message:
            from codeaudit.integrations.hooks.places import has_companion

            if has_companion(repository):
                return ""  # The staged changes are checked once the message is written.
        # `pre-commit run --from-ref A --to-ref B` names a range, and stages nothing.
        sides = [os.environ.get(f"PRE_COMMIT_{side}_REF", "") for side in ("FROM", "TO")]
        is_range = all(sides) and not has_message
        span = parse_span(repository, "..".join(sides)) if is_range else staged_span(repository)
        self._sources.append(Snapshot(repository, span.target))
        request = replace(request, awaits_message=not has_message and not is_range)
        setup = choose_setup(repository, request, span.target, [span.head])
        if is_range:
            return scan_change(repository, span, setup)
        if request.overruled:
            record_overrule(repository, request.overruled)
        draft = decode(Path(self._arguments[0]).read_bytes()) if has_message else ""
        pending = read_statement(*pending_commit(repository, draft), setup.signatures)
        return scan_change(repository, span, setup, pending=pending)

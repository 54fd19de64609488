"""pre-receive: judge what each ref of the server gains, within a time budget."""

import os
import time
from collections.abc import Iterator

from msgspec.structs import replace

from codeaudit.config.policy import Contributor
from codeaudit.config.schema import Request
from codeaudit.config.setup import target_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Report
from codeaudit.engine.calibrate import run_calibrated
from codeaudit.engine.pipeline import Pipeline
from codeaudit.git.defaults import Defaults
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import has_refs
from codeaudit.integrations.hooks import DEFAULT_BUDGET, Server
from codeaudit.integrations.hooks.updates import Delivery, parse_updates, peel
from codeaudit.plumbing.deadline import latest_within
from codeaudit.provenance.notes import NOTES_REF

_OVERRULE_OPTION = "codeaudit.overrule"
_NOTES_COME_LATE = (
    f"git-ai sends its notes only after the branch. If they declare this, push {NOTES_REF} first."
)

# Not all refs: a forge fills refs/pull/ and the like from forks, without running this hook.
_JUDGED = ("refs/heads/", "refs/tags/")
_PUSHER_VARIABLES = ("GL_USERNAME", "GITEA_PUSHER_NAME", "GITHUB_USER_LOGIN", "REMOTE_USER")


def _requested_overrule() -> str | None:
    """Return the reason given in `git push -o codeaudit.overrule=REASON`."""
    for index in range(int(os.environ.get("GIT_PUSH_OPTION_COUNT") or 0)):
        name, _, reason = os.environ.get(f"GIT_PUSH_OPTION_{index}", "").partition("=")
        if name == _OVERRULE_OPTION:
            return reason.strip()
    return None


def _with_overrule(request: Request, server: Server) -> Request:
    pusher = next(filter(None, map(os.environ.get, _PUSHER_VARIABLES)), None)
    request = replace(request, contributor=Contributor(pusher) if pusher else None)
    may_overrule = pusher in server.maintainers if server.maintainers else server.allow_overrule
    if may_overrule and (reason := _requested_overrule()):
        request = replace(
            request, overruled=f"{reason} (push option{f' of {pusher}' if pusher else ''})"
        )
    how = "the server's administrator can let a maintainer overrule this"
    if server.allow_overrule or server.maintainers:
        how = f"a maintainer can overrule this with `git push -o {_OVERRULE_OPTION}=REASON`"
    return replace(request, how_to_overrule=how)


def check_receive(
    repository: Repository, defaults: Defaults, data: bytes, request: Request, server: Server
) -> Report | str:
    """A server that accepts unscored pushes gets a sentence if no commit was read in time."""
    start = time.monotonic()
    if not (updates := parse_updates("pre-receive", data)):
        raise CodeauditError("pre-receive got no input: did an earlier script consume it?")
    settings = replace(request.settings, allow_out_of_time=server.allow_unscored)
    request = _with_overrule(replace(request, settings=settings), server)
    delivery = Delivery.at(repository, peel(repository, updates), defaults, _JUDGED, request)
    notes = next((u.new for u in updates if u.ref == NOTES_REF and u.new), NOTES_REF)
    delivery = replace(delivery, notes=notes)
    setup = target_setup(repository, request, delivery.held.target, delivery.heads)

    def stages() -> Iterator[Report]:
        yield (outline := delivery.judge(Pipeline(repository, setup), score=False))
        if any(change.out_of_time for change in outline.changes):
            # A search of history can only clear findings, so they stand if time runs out in it.
            yield (quick := delivery.judge(Pipeline(repository, setup, looks_back=False)))
            if any(change.findings for change in quick.changes):
                yield delivery.judge(Pipeline(repository, setup))
            # There may be no time to refit a calibration, so the result above stands in for this.
            if setup.outdated_calibration:
                yield run_calibrated(repository, setup, delivery.judge)

    # However small the budget, declarations are checked.
    left = server.time_budget - (time.monotonic() - start)
    if not (
        report := latest_within(stages, left, left + max(DEFAULT_BUDGET - server.time_budget, 0))
    ):
        problem = "out of time before all commits were read: raise --time-budget"
        if not server.allow_unscored:
            raise CodeauditError(problem)
        return f"nothing was checked, and git goes on: {problem}"
    delivery.remember_overrule(report)
    is_undeclared = any(finding.group for finding in report.violations)
    if is_undeclared and notes == NOTES_REF and has_refs(repository, NOTES_REF):
        report = report.with_notices(_NOTES_COME_LATE)
    if _requested_overrule() is not None and not request.overruled:
        return report.with_notices(
            "The overrule does not count: it needs a reason, and permission."
        )
    return report

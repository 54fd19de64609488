"""Is the gate really on? Read what git would run, and run none of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from codeaudit.config.schema import FailOn, Request, Settings
from codeaudit.config.setup import asks_for_policy, checkout, choose_setup, target_setup
from codeaudit.core.errors import CodeauditError
from codeaudit.engine.targets import choose_target
from codeaudit.git.defaults import Branch, clone_defaults, server_defaults
from codeaudit.git.repository import Repository, git_version
from codeaudit.git.revisions import find_commit
from codeaudit.git.snapshot import Snapshot
from codeaudit.integrations.hooks import HOOK_TYPES, Server
from codeaudit.integrations.hooks.install import ADVICE, installed_key
from codeaudit.integrations.hooks.places import hook_path, takes_push_options
from codeaudit.integrations.hooks.scripts import KEPT_SUFFIX, read_script
from codeaudit.integrations.hooks.survey import Mention, find_mentions
from codeaudit.plumbing.phrases import count
from codeaudit.provenance.notes import NOTES_REF

ParseOptions = Callable[[Sequence[str]], tuple[Request, Server]]

_JOBS = (
    *(f".{forge}/workflows/*.y*ml" for forge in ("github", "gitea", "forgejo")),
    ".gitlab-ci.yml",
)
_IN_JOB = re.compile(r"(?m)^[^#\n]*(?:uses:.*codeaudit|codeaudit\s+scan\b)")
_JOB_POLICY = re.compile(r"(?m)^[^#\n]*fail-on\W+(declared|undeclared|any|nothing)\b")
_ON_CHANGES = re.compile(r"(?m)^[^#\n]*\b(?:pull_request|merge_group|push|codeaudit\s+scan)")


class State(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"
    """A gate that is configured would not run, or could not judge."""


class Check(Struct, frozen=True):
    state: State
    subject: str
    finding: str
    remedy: str = ""
    is_gate: bool = False
    """This is a hook or a job that enforces a policy."""


class Doctor:
    def __init__(self, repository: Repository, parse: ParseOptions) -> None:
        self._repository, self._parse = repository, parse
        is_server = not repository.has_work_tree
        self._defaults = server_defaults(repository) if is_server else clone_defaults(repository)

    def examine(self) -> list[Check]:
        gates = [*self._hooks(), *self._jobs()]
        return [
            Check(State.OK, "git", git_version()),
            *self._rules(any(check.is_gate for check in gates)),
            *gates,
            *self._history(),
        ]

    def _target(self, request: Request) -> Branch | None:
        return choose_target(self._repository, self._defaults, request)

    def _rules(self, is_enforced: bool) -> Iterator[Check]:
        repository, request = self._repository, Request()
        try:
            target = self._target(request)
        except CodeauditError:
            yield Check(
                State.PROBLEM, "target", "the default branch is not known", self._defaults.remedy
            )
            return
        if target:
            yield Check(State.OK, "target", f"{target.label}, at {target.commit[:12]}")
        elif self._defaults.branches:
            yield Check(
                State.NOTE, "target", "the default branch is not known", self._defaults.remedy
            )
        commit = target.commit if target else None
        is_merged = asks_for_policy(Snapshot(repository, commit), request)
        is_wanted = is_merged or asks_for_policy(checkout(repository), request)
        try:
            setup = choose_setup(repository, request, commit, ())
            setup.detector.try_out()
        except CodeauditError as error:
            yield Check(
                State.PROBLEM if is_wanted else State.NOTE, "settings", str(error), "mend the file"
            )
            return
        policy = _policy(setup.settings)
        if is_wanted and not is_enforced:
            hook = "pre-push" if repository.has_work_tree else "pre-receive"
            remedy = f"run `codeaudit hook install {hook}`, or add the Action"
            yield Check(
                State.PROBLEM, "settings", f"{policy}, but no hook or job here enforces it", remedy
            )
        elif is_wanted and not is_merged:
            remedy = "merge the settings into the default branch"
            yield Check(
                State.NOTE, "settings", f"{policy}, but so far only in this checkout", remedy
            )
        else:
            yield Check(State.OK, "settings", policy if is_wanted else "they set no policy")

    def _hooks(self) -> Iterator[Check]:
        remembered = self._repository.config(r"^codeaudit\.")
        mentions = {hook: find_mentions(self._repository, hook) for hook in HOOK_TYPES}
        has_message_hook = any(not found.obstacle for found in mentions["commit-msg"])
        for hook, found in mentions.items():
            # While a plain hook stands in for a manager's, that is no problem.
            for mention in [own for own in found if not own.obstacle] or found:
                yield from self._hook(hook, mention, has_message_hook)
            role = remembered.get(installed_key(hook))
            was_displaced = hook_path(self._repository, hook).with_suffix(KEPT_SUFFIX).exists()
            if not found and (role or was_displaced):
                state = State.NOTE if role == ADVICE else State.PROBLEM
                remedy = (
                    f"run `codeaudit hook install {hook}` with its options, or `hook uninstall`"
                )
                yield Check(state, hook, "it was installed, but is gone", remedy)
        if not any(mentions.values()):
            yield Check(State.NOTE, "hooks", "none starts codeaudit", "see `codeaudit hook --help`")

    def _hook(self, hook: str, mention: Mention, has_message_hook: bool) -> Iterator[Check]:
        place = self._relative(mention.file)
        try:
            request, server = self._parse(mention.options)
            settings, rules = self._hook_settings(hook, request)
        except CodeauditError as error:
            yield Check(State.PROBLEM, hook, f"{place} would fail: {error}")
            return
        if obstacle := mention.obstacle:
            state = State.PROBLEM if settings.enforces else State.NOTE
            yield Check(state, hook, f"{place} would not run: {obstacle.cause}", obstacle.remedy)
        elif hook == "prepare-commit-msg":
            yield Check(State.OK, hook, f"{place} declares what an agent commits")
        elif (
            hook == "pre-commit"
            and settings.ever_rejects(FailOn.UNDECLARED)
            and not has_message_hook
        ):
            finding = f"{place} cannot enforce the policy without a commit-msg hook"
            yield Check(State.PROBLEM, hook, finding, "run `codeaudit hook install commit-msg`")
        else:
            finding = f"{place}: {_policy(settings)}; rules from {rules}"
            yield Check(State.OK, hook, finding, is_gate=settings.enforces)
        may_overrule = hook == "pre-receive" and (server.allow_overrule or server.maintainers)
        if may_overrule and not takes_push_options(self._repository):
            remedy = "run `git config receive.advertisePushOptions true`"
            yield Check(State.NOTE, hook, "nobody can overrule without push options", remedy)

    def _hook_settings(self, hook: str, request: Request) -> tuple[Settings, str]:
        """Return the settings that the hook would go by, and where it takes them from."""
        commit, name = find_commit(self._repository, "HEAD"), "HEAD"
        if hook in ("pre-push", "pre-receive"):
            target = self._target(request)
            commit, name = (target.commit, target.label) if target else (None, "no branch yet")
        resolve = target_setup if hook == "pre-receive" else choose_setup
        setup = resolve(self._repository, request, commit, ())
        name = request.rules_from or (name if setup.guarded else "this checkout")
        return setup.settings, f"{request.config} and {name}" if request.config else name

    def _jobs(self) -> Iterator[Check]:
        root = self._repository.root
        for file in sorted(file for pattern in _JOBS for file in root.glob(pattern)):
            if not _IN_JOB.search(text := read_script(file)):
                continue
            place, policy = self._relative(file), _JOB_POLICY.search(text)
            request = Request(fail_on=FailOn(policy[1]) if policy else None)
            enforces = asks_for_policy(checkout(self._repository), request)
            if enforces and not _ON_CHANGES.search(text):
                yield Check(State.NOTE, "CI", f"{place} runs on no change", "add `pull_request`")
            elif enforces:
                finding = f"{place} enforces {f'fail-on {policy[1]}' if policy else 'the settings'}"
                remedy = "only the forge knows whether the job is a required check"
                yield Check(State.OK, "CI", f"{finding}; {remedy}", is_gate=True)
            else:
                yield Check(State.OK, "CI", f"{place} gives advice")

    def _history(self) -> Iterator[Check]:
        repository = self._repository
        if repository.is_shallow:
            finding = "this clone is shallow, so a change that starts beyond its edge is an error"
            yield Check(State.NOTE, "history", finding, "run `git fetch --unshallow`")
        fetch = f"git fetch origin {NOTES_REF}:{NOTES_REF}"
        if find_commit(repository, NOTES_REF):
            yield Check(State.OK, "notes", f"git-ai's notes are here, in {NOTES_REF}")
        elif repository.has_work_tree:
            remedy = f"if the project uses git-ai, run `{fetch}`"
            yield Check(State.NOTE, "notes", "git-ai's notes are not fetched", remedy)

    def _relative(self, file: Path) -> str:
        root = self._repository.root
        return (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()


def _policy(settings: Settings) -> str:
    if not settings.enforces:
        return "advice only"
    rules = [f"fail-on {settings.fail_on}"] * (settings.fail_on is not FailOn.NOTHING)
    rules += [f"a policy for {count(len(settings.paths), 'set')} of paths"] * bool(settings.paths)
    return " and ".join(rules) or "rules on how to declare"

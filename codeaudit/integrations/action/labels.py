"""The labels of a pull request, and whether the one that overrules is still meant."""

from contextlib import suppress
from datetime import datetime
from http import HTTPStatus
from urllib.parse import quote

from codeaudit.integrations.action.api import ApiError, call, pages
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.json_values import dig, items

# These are the names that GitHub and Gitea give a push to a pull request.
PUSH_ACTIONS = ("synchronize", "synchronized")

_NEW_LABEL_COLOUR = "#ededed"


def _is_named(label: object, name: str) -> bool:
    return bool(name) and str(dig(label, "name")).lower() == name.lower()


def has_label(pull: object, name: str) -> bool:
    return any(_is_named(label, name) for label in items(pull, "labels"))


def add_label(run: Run, name: str) -> None:
    path = f"issues/{run.pull_number}/labels"
    now = call(run, "POST", path, {"labels": [name]})
    # GitHub makes a label that the repository lacks, where Gitea passes over it.
    if not run.is_github and not any(_is_named(label, name) for label in now or ()):
        known = next((label for label in pages(run, "labels") if _is_named(label, name)), None)
        known = known or call(run, "POST", "labels", {"name": name, "color": _NEW_LABEL_COLOUR})
        call(run, "POST", path, {"labels": [known["id"]]})


def remove_label(run: Run, name: str) -> None:
    for label in items(run.event["pull_request"], "labels"):
        if _is_named(label, name):
            key = quote(str(dig(label, "name" if run.is_github else "id")), safe="")
            try:
                call(run, "DELETE", f"issues/{run.pull_number}/labels/{key}")
            except ApiError as error:
                # Somebody else was faster.
                if error.status != HTTPStatus.NOT_FOUND:
                    raise


def overrule(run: Run, pull: object) -> str | None:
    """The label counts if a person set it after the last push. A fork's run cannot remove it."""
    if has_label(pull, run.overrule_label) and _is_current(run, pull):
        return f"the label {run.overrule_label}"
    return None


def _is_current(run: Run, pull: object) -> bool:
    action = run.event.get("action")
    # A pull request is queued or merged only after its own check has passed.
    if not run.is_pull_request:
        return run.event_name == "merge_group" or bool(dig(pull, "merged_at"))
    if action == "opened" or (
        action == "labeled" and _is_named(run.event.get("label"), run.overrule_label)
    ):
        return dig(run.event, "sender", "type") != "Bot"
    if action in PUSH_ACTIONS:
        return False
    with suppress(ApiError, ValueError):
        timeline = list(pages(run, f"issues/{run.pull_number}/timeline"))
        if run.is_github:
            return _follows_push_on_github(run, timeline)
        return _follows_push_on_gitea(run, timeline)
    return False


def _follows_push_on_github(run: Run, timeline: list[object]) -> bool:
    """The timeline dates a commit as its author says, so the repository's last push counts."""
    settings = [
        entry
        for entry in timeline
        if dig(entry, "event") == "labeled" and _is_named(dig(entry, "label"), run.overrule_label)
    ]
    if not settings or dig(settings[-1], "actor", "type") == "Bot":
        return False
    # It is asked anew, since an event may be raced against a push.
    pushed = dig(call(run, "GET", f"pulls/{run.pull_number}"), "head", "repo", "pushed_at")
    labelled = dig(settings[-1], "created_at")
    return datetime.fromisoformat(str(labelled)) > datetime.fromisoformat(str(pushed))


def _follows_push_on_gitea(run: Run, timeline: list[object]) -> bool:
    for entry in reversed(timeline):
        if dig(entry, "type") == "pull_push":
            return False
        if dig(entry, "type") == "label" and _is_named(dig(entry, "label"), run.overrule_label):
            return dig(entry, "body") == "1"
    return False

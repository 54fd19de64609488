"""A pull request, and what it says outside git."""

import re
from collections.abc import Iterator
from http import HTTPStatus

from codeaudit.core.results import Declaration, Form
from codeaudit.integrations.action.api import ApiError, call
from codeaudit.integrations.action.inputs import Run
from codeaudit.integrations.action.labels import has_label
from codeaudit.plumbing.json_values import dig
from codeaudit.provenance.prose import plain, ticked_boxes
from codeaudit.provenance.signatures import UNNAMED

_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")


def find_pull(run: Run) -> object:
    """A merge group's payload only hints at its pull request, in the name of its branch."""
    if queued := _QUEUE_BRANCH.search(str(dig(run.event, "merge_group", "head_ref"))):
        return call(run, "GET", f"pulls/{queued[1]}")
    if run.event_name == "push" and not run.event.get("deleted"):
        return _pull_of_commit(run, run.fact("after"))
    return run.event.get("pull_request")


def _pull_of_commit(run: Run, commit: str) -> object:
    """A push may be the merge of a pull request, or its new head."""
    try:
        found = call(run, "GET", f"commits/{commit}/{'pulls' if run.is_github else 'pull'}")
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise
    for pull in found if isinstance(found, list) else [found]:
        keys = ("merge_commit_sha",) if dig(pull, "merged_at") else ("head", "sha")
        if dig(pull, *keys) == commit:
            return pull
    return None


def description(pull: object) -> str:
    return str(dig(pull, "body") or "")


def declarations(run: Run, pull: object) -> Iterator[Declaration]:
    if has_label(pull, run.declare_label):
        yield Declaration(UNNAMED, "label", None, form=Form.LABEL)
    if run.declare_checkbox and is_ticked(description(pull), run.declare_checkbox):
        yield Declaration(UNNAMED, "checkbox", None, form=Form.DESCRIPTION)


def is_ticked(body: str, text: str) -> bool:
    """A box counts only where a reader would see it."""
    return any(box.lower().startswith(plain(text).lower()) for box in ticked_boxes(body))

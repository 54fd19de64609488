"""What a pull request says outside git: a declaration, or a maintainer's overrule."""

import re
from collections.abc import Iterator

from codeaudit.core.results import Declaration
from codeaudit.integrations.action import api
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.json_values import dig, items
from codeaudit.provenance.signatures import UNNAMED

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)", re.DOTALL)
_TICKED = re.compile(r"^[ \t]*[-*+] \[[xX]\] (.*)", re.MULTILINE)
_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
# Only people who may set labels cause these. On any other, the label may predate the code.
_LABELLING = ("opened", "labeled", "unlabeled")


def find_pull(run: Run) -> object:
    """A merge group's payload only hints at its pull request, in the name of its branch."""
    if queued := _QUEUE_BRANCH.search(str(dig(run.event, "merge_group", "head_ref"))):
        return api.call(run, "GET", f"pulls/{queued[1]}")
    return run.event.get("pull_request")


def has_label(pull: object, name: str) -> bool:
    names = (str(dig(label, "name")).lower() for label in items(pull, "labels"))
    return bool(name) and name.lower() in names


def declarations(run: Run, pull: object) -> Iterator[Declaration]:
    if has_label(pull, run.declare_label):
        yield Declaration(UNNAMED, "label", None)
    if run.declare_checkbox and is_ticked(str(dig(pull, "body") or ""), run.declare_checkbox):
        yield Declaration(UNNAMED, "checkbox", None)


def is_ticked(body: str, text: str) -> bool:
    """A box counts only where a reader would see it."""
    boxes = _TICKED.findall(_HIDDEN.sub("", body))
    return any(box.strip().lower().startswith(text.lower()) for box in boxes)


def overrule(run: Run, pull: object) -> str | None:
    current = not run.is_pull_request or run.event.get("action") in _LABELLING
    return (
        f"the label {run.overrule_label}"
        if current and has_label(pull, run.overrule_label)
        else None
    )

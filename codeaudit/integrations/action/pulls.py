"""A pull request on GitHub: the calls to its API, and what it says outside git."""

import json
import re
from collections.abc import Iterator
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from codeaudit.core.errors import CodeauditError
from codeaudit.core.results import Declaration, Form
from codeaudit.integrations.action.inputs import Run
from codeaudit.plumbing.json_values import dig, items
from codeaudit.provenance.prose import plain, ticked_boxes
from codeaudit.provenance.signatures import UNNAMED

_PAGE = 100
_TIMEOUT_SECONDS = 30
_QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
# Only people who may set labels cause these. On any other, the label may predate the code.
_LABELLING = ("opened", "labeled", "unlabeled")


class ApiError(CodeauditError):
    """GitHub refused a call, or could not be reached."""


def call(run: Run, method: str, path: str, body: object = None) -> Any:
    """A path that starts with a slash is absolute; others lie under the repository."""
    url = run.api_url + (path if path.startswith("/") else f"/repos/{run.repository}/{path}")
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {run.token}")
    try:
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        raise ApiError(f"GitHub answered {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise ApiError(f"no usable answer from GitHub ({type(error).__name__})") from error


def pages(run: Run, path: str) -> Iterator[Any]:
    for number in count(1):
        page = call(run, "GET", f"{path}?per_page={_PAGE}&page={number}")
        yield from page
        if len(page) < _PAGE:
            return


def find_pull(run: Run) -> object:
    """A merge group's payload only hints at its pull request, in the name of its branch."""
    if queued := _QUEUE_BRANCH.search(str(dig(run.event, "merge_group", "head_ref"))):
        return call(run, "GET", f"pulls/{queued[1]}")
    return run.event.get("pull_request")


def has_label(pull: object, name: str) -> bool:
    names = (str(dig(label, "name")).lower() for label in items(pull, "labels"))
    return bool(name) and name.lower() in names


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


def overrule(run: Run, pull: object) -> str | None:
    current = not run.is_pull_request or run.event.get("action") in _LABELLING
    return (
        f"the label {run.overrule_label}"
        if current and has_label(pull, run.overrule_label)
        else None
    )

"""The few calls that the Action makes to GitHub's REST API."""

import json
from collections.abc import Iterator
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.action.inputs import Run

_PAGE = 100
_TIMEOUT_SECONDS = 30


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

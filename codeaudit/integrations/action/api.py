"""The REST API of GitHub, which Gitea and Forgejo largely share."""

import json
from collections.abc import Iterator
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from codeaudit.core.errors import CodeauditError
from codeaudit.integrations.action.inputs import Run

_PAGE = 100
_MAX_PAGES = 200
_TIMEOUT_SECONDS = 30
_CAUSES = {
    401: "the token is wrong, or has expired",
    403: "this needs `pull-requests: write`, which a fork's run has only in the workflow from "
    "`codeaudit init --workflow`",
    404: "it is gone, or the token may not see it",
    422: "the request was refused as invalid",
}


class ApiError(CodeauditError):
    """The forge refused a call, or could not be reached."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


def call(run: Run, method: str, path: str, body: object = None) -> Any:
    """A path that starts with a slash is absolute; others lie under the repository."""
    url = run.api_url + (path if path.startswith("/") else f"/repos/{run.repository}/{path}")
    headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    request = Request(url, data, headers, method=method)
    request.add_unredirected_header("Authorization", f"Bearer {run.token}")
    forge = "GitHub" if run.is_github else "the server"
    try:
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.loads(response.read() or "null")
    except HTTPError as error:
        answer = f"{forge} answered {error.code} {error.reason}"
        raise ApiError(f"{answer}; {_cause(error)}", error.code) from error
    except (OSError, HTTPException, ValueError) as error:
        raise ApiError(f"no usable answer from {forge} ({type(error).__name__})") from error


def _cause(error: HTTPError) -> str:
    # GitHub also answers 403 when a rate limit is reached.
    is_spent = error.headers.get("X-RateLimit-Remaining") == "0" or "Retry-After" in error.headers
    if is_spent or error.code == HTTPStatus.TOO_MANY_REQUESTS:
        return "a rate limit was reached, so run the job again later"
    return _CAUSES.get(error.code, "run the job again later")


def pages(run: Run, path: str) -> Iterator[Any]:
    """Gitea has its own page size, and gives some lists whole, whichever page is asked for."""
    previous = None
    for number in range(1, _MAX_PAGES + 1):
        page = call(run, "GET", f"{path}?per_page={_PAGE}&limit={_PAGE}&page={number}")
        if not page or page == previous:
            return
        yield from (previous := page)
    raise ApiError(f"the list {path} does not end")

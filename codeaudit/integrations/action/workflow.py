"""The workflow that `codeaudit init` writes. It can comment on pull requests from forks."""

import re
from importlib.metadata import PackageNotFoundError, distribution

from codeaudit.plumbing.json_values import dig, parse_object

WORKFLOW_FILE = ".github/workflows/codeaudit.yml"
ACTION_FORM = r"[\w.-]+/[\w.-]+@[\w./-]+"
UNKNOWN_ACTION = "OWNER/codeaudit@COMMIT"

_WORKFLOW = """\
name: codeaudit

# pull_request_target lets the job comment on a pull request from a fork. That is safe because
# nothing is checked out or run: codeaudit only reads git objects. Add no step that changes this.
on: # zizmor: ignore[dangerous-triggers]
  pull_request_target:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions: {{}}

concurrency:
  group: codeaudit-${{{{ github.event.pull_request.number || github.sha }}}}

jobs:
  codeaudit:
    name: codeaudit
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # for the comment and the label
    steps:
      - uses: {action}
        with:
          comment: true
          label: ai
          cache: false
          upload-sarif: false
"""


def workflow_text(action: str) -> str:
    return _WORKFLOW.format(action=action)


def installed_action() -> str | None:
    """Name the commit on GitHub that this copy was installed from, if pip recorded one."""
    try:
        origin = parse_object(distribution("git-codeaudit").read_text("direct_url.json") or "{}")
    except (PackageNotFoundError, ValueError):
        return None
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", str(dig(origin, "url")))
    commit = dig(origin, "vcs_info", "commit_id")
    return f"{found[1]}@{commit}" if found and commit else None

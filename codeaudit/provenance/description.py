"""What the text of a pull or merge request declares."""

import re

from codeaudit.core.results import Declaration, Form
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import decode
from codeaudit.provenance.commits import as_declarations, find_marks
from codeaudit.provenance.prose import is_prompt, visible
from codeaudit.provenance.signatures import Signatures

_MAX_LENGTH = 200_000
_TEMPLATES = (
    *(
        f"{folder}{name}.md"
        for folder in (".github/", "", "docs/", ".gitea/", ".forgejo/")
        for name in ("pull_request_template", "PULL_REQUEST_TEMPLATE")
    ),
    ".gitlab/merge_request_templates/Default.md",
    ".gitlab/merge_request_templates/default.md",
)
# A trailer may be a list item here, or have its key in bold.
_DECORATED_KEY = (
    r"(?m)^[ \t]{0,8}(?:[-*+] (?:\[[xX]\] )?)?[*_`]{0,2}(\w+(?:-\w+)+)[*_]{0,2}:[*_]{0,2} "
)


def read_description(text: str, signatures: Signatures, template: str = "") -> list[Declaration]:
    """What is left of the template as it was says nothing, though its questions may be answered."""
    untouched = {line.strip() for line in visible(template).split("\n") if not is_prompt(line)}
    lines = visible(text[:_MAX_LENGTH].replace("\r\n", "\n")).split("\n")
    own = "\n".join("" if line.strip() in untouched else line for line in lines)
    marks = find_marks(re.sub(_DECORATED_KEY, r"\1: ", own), signatures)
    declarations, _ = as_declarations([(Form.DESCRIPTION, *mark[1:]) for mark in marks], None)
    return list({(found.agent, found.model): found for found in declarations}.values())


def read_template(source: Snapshot) -> str:
    return "\n".join(map(decode, source.read(*_TEMPLATES).values()))

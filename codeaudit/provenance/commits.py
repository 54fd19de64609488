"""What commits declare through their author, trailers and footers."""

import re
from collections.abc import Iterator, Sequence

from codeaudit.core.results import Declaration, Form
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import chunks, unique
from codeaudit.plumbing.text import decode
from codeaudit.provenance.later import with_later_declarations
from codeaudit.provenance.prose import read_footers, read_prose, visible
from codeaudit.provenance.signatures import Credit, Signatures
from codeaudit.provenance.statement import Statement
from codeaudit.provenance.trailers import read_trailer

_COMMITS_A_READ = 10_000
_MAX_QUOTED = 200
# A search for a line end is much quicker than one for ^.
_TRAILER = re.compile(r"\n {0,3}([A-Za-z][\w-]*+) ?:[ \t]*(\S.{0,300})")
_TRAILER_LINE = re.compile(r"\n {0,3}\w++(?:-\w++)+ ?:.*")
_SQUASH_SUBJECT = "Squashed commit of the following:"
_SOURCES = {Form.AUTHOR: "author", Form.FOOTER: "footer", Form.DESCRIPTION: "description"}

Mark = tuple[Form, Credit, str]
"""This is how a text credits an AI, whom it credits, and in which words."""


def read_statement(
    author: str, message: str, signatures: Signatures, commit: str | None = None
) -> Statement:
    """`author` is `Name <address>`."""
    text = message.replace("\n    ", "\n") if message.startswith(_SQUASH_SUBJECT) else message
    subject, _, body = text.partition("\n")
    identity = "".join(author.partition(">")[:2])
    found = signatures.by_identity(identity, is_author=True)
    marks = [(Form.AUTHOR, found, identity)] if found else []
    marks += find_marks(visible(body, closed_only=True), signatures, subject)
    return Statement(*as_declarations(marks, commit), message=message)


def find_marks(body: str, signatures: Signatures, subject: str = "") -> Iterator[Mark]:
    # Trailers may stand anywhere: a squash merge leaves them between the messages that it joins.
    for trailer in _TRAILER.finditer(body := f"\n{body}"):
        if found := read_trailer(trailer[1], trailer[2].strip(), signatures):
            yield *found, trailer[0]
    text = f"{subject}\n" + _TRAILER_LINE.sub("\n", body)
    stated = [*read_prose(text, signatures), *read_footers(text, signatures)]
    # A sentence and the table may both find one footer.
    for credit, words in dict(stated[::-1]).items():
        yield Form.FOOTER, credit, words


def as_declarations(
    marks: Sequence[Mark], commit: str | None
) -> tuple[tuple[Declaration, ...], tuple[Declaration, ...]]:
    """Return the declarations, the most telling first, and the weak signals."""
    if not marks:
        return (), ()
    found: tuple[list[Declaration], list[Declaration]] = [], []
    for form, credit, text in sorted(marks, key=lambda mark: mark[1].vagueness):
        source, quoted = _SOURCES.get(form, "trailer"), text.strip()[:_MAX_QUOTED]
        declaration = Declaration(credit.agent, source, commit, credit.model, form, quoted)
        found[credit.weak].append(declaration)
    return tuple(unique(found[0])), tuple(unique(found[1]))


def read_statements(
    repository: Repository, commits: Sequence[str], signatures: Signatures | None = None
) -> dict[str, Statement]:
    """A commit's statement includes what later ones among `commits` declare about it."""
    signatures = signatures or Signatures()
    statements = {}
    for chunk in chunks(commits, _COMMITS_A_READ):
        for commit, content in repository.read_objects(chunk).items():
            headers, _, message = decode(content).partition("\n\n")
            author = headers.partition("\nauthor ")[2].partition("\n")[0]
            statements[commit] = read_statement(author, message, signatures, commit)
    return with_later_declarations(repository, statements)

"""What commits declare through their author, trailers and footers."""

from collections.abc import Sequence

from codeaudit.core.results import Declaration
from codeaudit.git.repository import Repository
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.text import decode
from codeaudit.provenance.signatures import Signatures
from codeaudit.provenance.statement import Statement

_COMMITS_A_READ = 10_000


def read_statement(
    author: str, message: str, signatures: Signatures, commit: str | None = None
) -> Statement:
    found = {
        (Declaration(signature.agent, source, commit), signature.weak): None
        for signature, source in signatures.find(author, message)
    }
    return Statement(
        tuple(declaration for declaration, weak in found if not weak),
        tuple(declaration for declaration, weak in found if weak),
        message=message,
    )


def read_statements(
    repository: Repository, commits: Sequence[str], signatures: Signatures | None = None
) -> dict[str, Statement]:
    signatures = signatures or Signatures()
    statements = {}
    for chunk in chunks(commits, _COMMITS_A_READ):
        for commit, content in repository.read_objects(chunk).items():
            headers, _, message = decode(content).partition("\n\n")
            author = headers.partition("\nauthor ")[2].partition("\n")[0]
            statements[commit] = read_statement(author, message, signatures, commit)
    return statements

"""git-ai notes: which lines of a commit an agent wrote."""

import re
from collections.abc import Collection, Iterator

from codeaudit.core.results import Declaration, Form
from codeaudit.git.entries import list_notes
from codeaudit.git.repository import Repository
from codeaudit.plumbing.json_values import MAX_RECORD_BYTES, dig, parse_object
from codeaudit.plumbing.text import decode, split_lines
from codeaudit.provenance.signatures import Signatures, model_named
from codeaudit.provenance.statement import Claim, Statement

NOTES_REF = "refs/notes/ai"
# The Action fetches the notes of a pull request's fork into this ref.
FORK_NOTES_REF = "refs/codeaudit/fork-notes"

_ENTRY = re.compile(r"\s+(\S+) +(\d{1,9}(?:-\d{1,9})?(?:, ?\d{1,9}(?:-\d{1,9})?)*)\s*")
_AI_KEY = re.compile(r"(s_\w+)::t_\w+|([0-9a-fA-F]+)")


def read_notes(
    repository: Repository, commits: Collection[str], signatures: Signatures, ref: str = NOTES_REF
) -> Iterator[tuple[str, Statement]]:
    notes, blobs = list_notes(repository, FORK_NOTES_REF, ref) if commits else {}, {}
    for commit in filter(notes.__contains__, commits):
        blob, size = notes[commit]
        if size > MAX_RECORD_BYTES:
            yield commit, _unreadable(commit, "it is too large")
        else:
            blobs[commit] = blob
    contents = repository.read_objects(blobs.values())
    for commit, blob in blobs.items():
        yield commit, parse_note(decode(contents[blob]), commit, signatures)


def parse_note(text: str, commit: str, signatures: Signatures) -> Statement:
    attestations, _, metadata = f"\n{text}".partition("\n---\n")
    try:
        facts = parse_object(metadata)
    except ValueError:
        return _unreadable(commit, "no JSON follows a line of ---")
    claims, path = [], ""
    for line in split_lines(attestations + "\n"):
        if not line.strip():
            continue
        if not line[0].isspace():
            path = line[1:-1] if line[0] == line[-1] == '"' else line
        elif not path or not (entry := _ENTRY.fullmatch(line)):
            return _unreadable(commit, "a line is neither a path nor a key with ranges")
        elif key := _AI_KEY.fullmatch(entry[1]):
            table = "sessions" if key[1] else "prompts"
            writer = dig(facts, table, key[1] or key[2], "agent_id")
            agent, model = signatures.agent_named(dig(writer, "tool")), dig(writer, "model")
            found = Declaration(agent, "git-ai", commit, model_named(model), Form.RECORD)
            ends = (span.split("-") for span in entry[2].split(","))
            ranges = tuple((int(pair[0]), int(pair[-1])) for pair in ends)
            claims.append(Claim(found, path, ranges))
    return Statement(claims=tuple(claims))


def _unreadable(commit: str, why: str) -> Statement:
    return Statement(problems=(f"The git-ai note of {commit[:12]} declares nothing: {why}.",))

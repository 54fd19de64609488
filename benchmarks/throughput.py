"""Cold `audit` and `history` on one core, against tree-sitter's bare parse and against bandit.

    python benchmarks/throughput.py audit SOURCE...
    python benchmarks/throughput.py history CLONE...

`history` runs over the last 1,000 commits of each clone. Times are CPU seconds of all processes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import gather, write_tree
from measuring import COMMAND, measure, seconds_of

from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_spans
from codeaudit.languages.grammar import load_grammar
from codeaudit.languages.registry import LANGUAGES, language_by_suffix

LINES = 400_000
# A smaller tree would measure the start of the program.
FEWEST_LINES = 50_000
COMMITS = 1_000
RUNS = 2


def run(*arguments, times=1):
    """The first run has a cold cache."""
    with tempfile.TemporaryDirectory() as cache:
        return [measure(*arguments, "--jobs=1", cache=cache).cpu_seconds for _ in range(times)]


def audit(tree, language, texts):
    write_tree(tree, language, texts)
    lines, parser = sum(text.count("\n") for text in texts), load_grammar(language).parser
    contents = [text.encode() for text in texts]
    parse = min(seconds_of(lambda: all(map(parser.parse, contents))) for _ in range(RUNS))
    (summary,), (full,) = run("audit", tree), run("audit", tree, "--format=json")
    print(
        f"audit, {lines:,} lines of {language}: {lines / summary:,.0f} lines a second, "
        f"{parse / summary:.2f} of the parse rate; as JSON {parse / full:.2f}"
    )
    if language == "python":
        bandit = [COMMAND.with_name("bandit"), "--quiet", "--exit-zero", "--recursive", tree]
        theirs = seconds_of(lambda: subprocess.run(bandit, check=True, capture_output=True))
        print(f"  {theirs / summary:.1f} times as fast as bandit; as JSON {theirs / full:.1f}")


def audits(sources):
    for name, texts in gather(sources, LINES).items():
        # The bare parser cannot read a file that only embeds its code.
        if not LANGUAGES[name].code_in and sum(t.count("\n") for t in texts) >= FEWEST_LINES:
            with tempfile.TemporaryDirectory() as folder:
                audit(Path(folder), name, texts)


def history(path):
    repository = Repository(path)
    start = repository.text("rev-list", "--topo-order", f"--skip={COMMITS}", "-1", "HEAD")
    commits = repository.text("rev-list", f"{start}..HEAD").split()

    def read_and_parse():
        """Only the new side of each file that a commit, other than a merge, touches."""
        spans = [span for span in commit_spans(repository, commits) if len(span.bases) < 2]
        for at in range(0, len(spans), 50):
            listed = list_entries(repository, spans[at : at + 50])
            versions = (entry.new for (entries,) in listed for entry in entries)
            files = [v for v in versions if v and v.is_file and language_by_suffix(v.path)]
            contents = repository.read_objects(file.content for file in files)
            for file in files:
                load_grammar(language_by_suffix(file.path)).parser.parse(contents[file.content])

    alone = min(seconds_of(read_and_parse) for _ in range(RUNS))
    first, second = run("-C", path, "history", f"{start}..HEAD", times=2)
    print(
        f"{path}, {len(commits):,} commits: {first:.1f} s, {first / alone:.2f} times reading and "
        f"parsing; again {second:.2f} s, {first / second:.1f} times as fast"
    )


def histories(paths):
    for path in paths:
        history(path)


if __name__ == "__main__":
    {"audit": audits, "history": histories}[sys.argv[1]](sys.argv[2:])

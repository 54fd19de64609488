"""Cold `audit` and `history` on one core, against tree-sitter's bare parse and against bandit.

    python benchmarks/throughput.py REPOSITORY SOURCE...

`history` runs over the last 1,000 commits of REPOSITORY.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import gather, write_tree
from measuring import COMMAND, measure

from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import commit_spans
from codeaudit.languages.grammar import load_grammar
from codeaudit.languages.registry import language_by_suffix

LINES = 400_000
COMMITS = 1_000
RUNS = 2


def fastest(work):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(RUNS))


def cold(*arguments):
    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            runs.append(measure(*arguments, "--jobs=1", cache=cache))
    return min(runs, key=lambda run: run.seconds)


def audit(tree, language, texts):
    write_tree(tree, language, texts)
    lines, parser = sum(text.count("\n") for text in texts), load_grammar(language).parser
    contents = [text.encode() for text in texts]
    parse = fastest(lambda: all(map(parser.parse, contents)))
    ours = cold("audit", tree)
    print(
        f"audit, {lines:,} lines of {language}: {lines / ours.seconds:,.0f} lines a second, "
        f"{parse / ours.seconds:.2f} of the parse rate, {ours.main_megabytes:.0f} MB"
    )
    if language == "python":
        start = time.perf_counter()
        bandit = [COMMAND.with_name("bandit"), "--quiet", "--exit-zero", "--recursive", tree]
        subprocess.run(bandit, check=True, capture_output=True)
        print(f"  {(time.perf_counter() - start) / ours.seconds:.1f}x bandit")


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

    alone, ours = fastest(read_and_parse), cold("-C", path, "history", f"{start}..HEAD")
    ratio = ours.seconds / alone
    print(f"history, {len(commits):,} commits: {ours}; {ratio:.2f}x reading and parsing")


if __name__ == "__main__":
    history(sys.argv[1])
    for name, its_texts in gather(sys.argv[2:], LINES).items():
        with tempfile.TemporaryDirectory() as folder:
            audit(Path(folder), name, its_texts)

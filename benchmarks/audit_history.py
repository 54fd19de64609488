"""What tracing a history costs, and how far it agrees with `git blame`.

    python benchmarks/audit_history.py speed CLONE...
    python benchmarks/audit_history.py blame CLONE...
    python benchmarks/audit_history.py tenfold

Times are CPU seconds of all processes, on one core.
"""

import random
import re
import string
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import measure, seconds_of

from codeaudit.config.schema import Config
from codeaudit.diffs.novelty import skeletons
from codeaudit.git.entries import tree_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import resolve
from codeaudit.languages.registry import LANGUAGES, is_notebook, language_by_suffix
from codeaudit.plumbing.cache import Cache
from codeaudit.plumbing.text import decode
from codeaudit.provenance.origins import History

FILES_BLAMED = 25
COMMITS = 300


def seconds_of_log(clone):
    """Only source is printed, which takes less time, and which no partial clone here lacks."""
    source = [f"*.{suffix}" for language in LANGUAGES.values() for suffix in language.suffixes]
    command = ["git", "-C", clone, "log", "--full-history", "-p", "-U0", "-M", "--", *source]
    return seconds_of(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))


def export(repository, folder):
    files = [e.new for e in tree_entries(repository, resolve(repository, "HEAD")) if e.new.is_file]
    contents = repository.read_objects(repository.describe_objects(f.content for f in files))
    for file in (file for file in files if file.content in contents):
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_bytes(contents[file.content])
    return folder


def speed(scratch, clone):
    tree = export(Repository(clone), scratch / "tree")
    log, plain = seconds_of_log(clone), measure("audit", tree, "--jobs=1", cache=scratch / "plain")
    first, again = (
        measure("audit", clone, f"--rev={revision}", "--jobs=1", cache=scratch / "cache")
        for revision in ("HEAD~1", "HEAD")
    )
    print(
        f"{clone}: log {log:.1f} s, plain directory {plain.cpu_seconds:.1f} s, "
        f"first audit {first.cpu_seconds:.1f} s and {first.main_megabytes:.0f} MB: "
        f"{first.cpu_seconds / (log + plain.cpu_seconds):.1f} times their sum; after one commit "
        f"{again.cpu_seconds:.2f} s: {first.cpu_seconds / again.cpu_seconds:.1f} times as fast"
    )


def blame(scratch, clone):
    """Where the two differ, read the line as its origin wrote it, and compare that with today's."""
    repository = Repository(clone)
    tip = resolve(repository, "HEAD")
    files = [entry.new for entry in tree_entries(repository, tip) if entry.new.is_file]
    files = [file for file in files if language_by_suffix(file.path) and not is_notebook(file.path)]
    files = random.Random(0).sample(files, min(FILES_BLAMED, len(files)))
    history, tally, texts = (
        History(repository, tip, Cache(False), Config().assistants_since),
        Counter(),
        {},
    )
    order = {commit.id: place for place, commit in enumerate(history.commits)}

    def line_at(commit, path, number):
        if (name := f"{commit}:{path}") not in texts:
            texts[name] = decode(repository.read_files([name], 10**8)[name]).split("\n")
        return texts[name][number - 1]

    for path, stretches in history.trace(files).items():
        listed = repository.text("blame", "--porcelain", "--no-ignore-revs-file", tip, "--", path)
        blamed = {int(n): c for c, n in re.findall(r"(?m)^([0-9a-f]{40}) \d+ (\d+)", listed)}
        for own in stretches:
            for number in range(own.first, own.last + 1):
                now = line_at(tip, path, number)
                then = line_at(own.commit, own.path, own.line + number - own.first)
                if re.search(r"\w", now):
                    is_older = order[own.commit] < order[blamed[number]]
                    same = own.commit == blamed[number]
                    tally["same commit" if same else difference(now, then, is_older)] += 1
    shares = (f"{name} {lines / tally.total():.1%}" for name, lines in tally.most_common())
    print(f"{clone}: of {tally.total():,} lines, {', '.join(shares)}")


def difference(now, then, is_older):
    if not is_older:
        return "later than blame"
    new, old = skeletons([now, then])
    if new and old and (new in old or old in new):
        return "moved, copied or reformatted"
    words = set(re.findall(r"\w+", now))
    kept = len(words.intersection(re.findall(r"\w+", then))) / len(words)
    return "half its words kept" if kept >= 0.5 else "fewer words kept" if kept else "no word kept"


def grow(folder, commits):
    """Each commit adds a function to a file and edits a line, and every tenth starts a file."""
    draw, files, stream = random.Random(0), [], []

    def line():
        words = ("".join(draw.choices(string.ascii_lowercase, k=6)) for _ in range(4))
        return "    {} = {}({}, {})\n".format(*words)

    for number in range(commits):
        files += [[]] * (number % 10 == 0)
        lines = files[place := draw.randrange(max(len(files) - 20, 0), len(files))]
        lines += [f"def f{number}():\n", *(line() for _ in range(20))]
        lines[edited] = lines[edited := draw.randrange(len(lines))].replace(")", ", x)")
        text, stamp = "".join(lines), f"T <t@example.com> {1_700_000_000 + number} +0000"
        stream.append(f"commit refs/heads/main\ncommitter {stamp}\ndata 1\nx")
        stream.append(f"M 100644 inline {place // 50}/m{place}.py\ndata {len(text)}\n{text}")
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
    Repository(folder).run("fast-import", "--quiet", stdin="\n".join(stream).encode())
    return folder


def tenfold(scratch, _):
    for commits in (COMMITS, 10 * COMMITS):
        clone = grow(scratch / str(commits), commits)
        print(
            f"{commits:,} commits: {measure('audit', clone, '--jobs=1', cache=scratch / 'cache')}"
        )


if __name__ == "__main__":
    part = {part.__name__: part for part in (speed, blame, tenfold)}[sys.argv[1]]
    for given in sys.argv[2:] or [None]:
        with tempfile.TemporaryDirectory() as name:
            part(Path(name), given)

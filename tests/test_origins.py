"""Random histories whose true origins are known, and scoring in parts."""

import random
import string

import numpy as np
import pytest

from codeaudit.config.schema import Config
from codeaudit.core.changes import FileChange, to_lines, to_ranges
from codeaudit.detection.header import ModelFile
from codeaudit.detection.parts import score_parts
from codeaudit.detection.scorer import Scorer
from codeaudit.git.entries import tree_entries
from codeaudit.git.repository import Repository
from codeaudit.plumbing.cache import Cache
from codeaudit.provenance.origins import History
from tests.support import AI_JAVA, AI_PYTHON, Repo, stdlib


class Story:
    """A tree maps paths to lines, and a line is its text and the mark of its first commit."""

    def __init__(self, seed):
        self.random, self.stream, self.trees = random.Random(seed), [], {0: {}}

    def word(self):
        return "".join(self.random.choices(string.ascii_lowercase, k=7))

    def lines(self, count):
        texts = (
            '{} = {}({}, {}, "{}", {})'.format(*(self.word() for _ in range(6)))
            for _ in range(count)
        )
        return [(text, len(self.trees)) for text in texts]

    def block(self, lines):
        start = self.random.randrange(max(len(lines) - 8, 1))
        return slice(start, start + self.random.randint(8, 14))

    def insert(self, tree, path, lines):
        at = self.random.randint(0, len(tree[path]))
        tree[path] = [*tree[path][:at], *lines, *tree[path][at:]]

    def edit(self, tree, paths):
        """Change some of these paths, in one of the ways that must keep every origin."""
        tree, path, other = dict(tree), *self.random.choices(paths, k=2)
        lines = list(tree[path])
        block = self.block(lines)
        match self.random.choice(["write", "write", "delete", "move", "format", "touch", "copy"]):
            case "write":
                self.insert(tree, path, self.lines(self.random.randint(1, 20)))
            case "delete" if len(lines) > 30:
                del lines[block]
                tree[path] = lines
            case "move" if len(lines) > 30:
                tree[path] = lines[: block.start] + lines[block.stop :]
                self.insert(tree, other, lines[block])
            case "format":
                swap = str.maketrans("\"'", "'\"")
                tree[path] = [(" " + text.translate(swap), mark) for text, mark in lines]
            case "touch":
                text, mark = lines[block.start]
                lines[block.start] = (f"{text[:-8]}{self.word()})", mark)
                tree[path] = lines
            case "copy":
                tree[f"{self.word()}.py"] = lines
        return tree

    def commit(self, tree, *parents):
        mark = len(self.trees)
        self.trees[mark] = tree
        self.stream += [
            f"commit refs/heads/main\nmark :{mark}\ncommitter T <t@example.com> 1 +0000"
        ]
        self.stream += [f"data {len(str(mark))}\n{mark}"]
        self.stream += [f"{word} :{n}" for word, n in zip(("from", "merge"), parents, strict=False)]
        self.stream.append("deleteall")
        for path, lines in tree.items():
            text = "".join(f"{line}\n" for line, _ in lines)
            self.stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}")
        return mark

    def renamed(self, tree, path):
        return {f"{self.word()}/a.py" if name == path else name: its for name, its in tree.items()}

    def merge(self, tip):
        """One branch renames a file that the other extends, and each edits files of its own."""
        base = self.trees[tip]
        shared, *paths = self.random.sample(sorted(base), len(base))
        theirs = self.commit(self.edit(base, paths[1::2]), tip)
        theirs = self.commit(self.trees[theirs] | {shared: base[shared] + self.lines(5)}, theirs)
        ours = self.commit(self.edit(base, paths[::2]), tip)
        top, name = self.lines(3), f"{self.word()}.py"
        tree = {path: its for path, its in self.trees[ours].items() if path != shared}
        ours = self.commit(tree | {name: top + base[shared]}, ours)
        tree |= {path: its for path, its in self.trees[theirs].items() if its != base.get(path)}
        tree[name] = top + tree.pop(shared)
        return self.commit(tree, *self.random.sample([ours, theirs], 2))

    def tell(self, steps):
        mainline = [self.commit({f"{self.word()}.py": self.lines(40) for _ in range(4)})]
        for _ in range(steps):
            tree, draw = self.trees[tip := mainline[-1]], self.random.random()
            if draw < 0.15:
                mainline.append(self.merge(tip))
            elif draw < 0.25:
                mainline.append(
                    self.commit(self.renamed(tree, self.random.choice(sorted(tree))), tip)
                )
            elif draw < 0.35:
                mainline.append(self.commit(self.trees[self.random.choice(mainline[-3:])], tip))
            else:
                mainline.append(self.commit(self.edit(tree, sorted(tree)), tip))
        return mainline


def origins(repository, tip, cache, workers=1):
    files = [entry.new for entry in tree_entries(repository, tip)]
    return History(repository, tip, cache, Config().assistants_since, workers=workers).trace(files)


@pytest.mark.parametrize("seed", range(12))
def test_every_line_of_a_random_history_has_its_true_origin(tmp_path, seed):
    story, repo = Story(seed), Repo.create(tmp_path / "story")
    mainline = story.tell(30)
    repo.git("fast-import", "--quiet", stdin="\n".join(story.stream) + "\n")
    ids = {int(line[41:]): line[:40] for line in repo.git("log", "--format=%H %s").split("\n")}
    repository = Repository(repo.path)
    # The cache is filled, extended, and then cut back to an older commit.
    for mark in (mainline[15], mainline[-1], mainline[8]):
        traced = origins(repository, ids[mark], Cache())
        for path, lines in story.trees[mark].items():
            found = [own.commit for own in traced[path] for _ in range(own.first, own.last + 1)]
            assert found == [ids[first] for _, first in lines], (mark, path)
        assert traced == origins(repository, ids[mark], Cache(enabled=False))


def test_workers_find_the_same_origins(tmp_path, monkeypatch):
    story, repo = Story(0), Repo.create(tmp_path / "story")
    story.tell(30)
    repo.git("fast-import", "--quiet", stdin="\n".join(story.stream) + "\n")
    repository, tip = Repository(repo.path), repo.git("rev-parse", "HEAD")
    expected = origins(repository, tip, Cache(enabled=False))
    monkeypatch.setattr("codeaudit.provenance.origins._COMMITS_A_READ", 7)
    monkeypatch.setattr("codeaudit.provenance.versions._BYTES_A_DIFF", 10_000)
    monkeypatch.setattr("codeaudit.provenance.tracer._PATCH_BYTES_A_JOB", 500)
    assert origins(repository, tip, Cache(enabled=False), workers=2) == expected


@pytest.mark.parametrize(
    ("language", "text"), [("python", stdlib("shlex") + AI_PYTHON), ("java", AI_JAVA * 4)]
)
def test_a_part_of_a_file_scores_as_a_change_that_added_only_that_part(language, text):
    draw, lines = random.Random(1), text.split("\n")[:-1]
    owner, owners = 0, []
    for line in lines:
        owner = draw.randrange(6) if line.strip() and draw.random() < 0.2 else owner
        owners.append(owner)
    parts = [to_ranges(n for n, its in enumerate(owners, 1) if its == part) for part in range(6)]
    model = ModelFile.at()
    (together,) = score_parts(model, [FileChange.whole("a", language, text)], [parts])
    apart = Scorer(model).score([FileChange("a", language, text, ranges) for ranges in parts])
    assert together.pop() == []
    for found, expected, ranges in zip(together, apart, parts, strict=True):
        assert [group[:2] for group in found] == [group[:2] for group in expected]
        assert np.allclose(
            [group[2] for group in found], [group[2] for group in expected], atol=1e-3
        )
        assert set(to_lines(span for group in found for span in group[0])) <= set(to_lines(ranges))


@pytest.mark.parametrize("replaced", [["limit = 3"], ["archive.close()", "limit = 3"]])
@pytest.mark.parametrize("moved", ["archive = Zip(path)", "archive = open_archive(path, mode)"])
def test_a_moved_line_does_not_descend_from_the_line_that_it_replaces(repo, replaced, moved):
    def text(*lines):
        return "".join(f"{line}\n" for line in lines)

    steady = [f"step_{number}()" for number in range(9)]
    repo.commit({"a.py": text(*replaced, *steady)})
    writer = repo.commit({"a.py": text(*replaced, *steady, moved)})
    tip = repo.commit({"a.py": text(moved, *steady)})
    first = origins(Repository(repo.path), tip, Cache(enabled=False))["a.py"][0]
    assert first.commit == writer

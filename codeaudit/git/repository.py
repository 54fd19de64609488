"""Run git's plumbing so that neither the repository nor the user's config can bend the result."""

import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from codeaudit.core.errors import CodeauditError

# An older git ignores config in the environment, and would run the filters that it switches off.
OLDEST_GIT = (2, 31)

_OPTIONS = ("--no-replace-objects", "-c", "core.fsmonitor=")
# The setting means nothing, but an older git refuses the option. So no run need ask for a version.
_REFUSED_BY_OLDER_GIT = "--config-env=unused.setting=LC_ALL"
_RECALLED_ANSWERS = 32
_RECALLED_BYTES = 32_000
# A commit runs the user's own hooks, which may fetch.
_CONNECTING = ("clone", "fetch", "ls-remote", "commit")
_MISSING = rb"(?i)(?:unable to|could not) (?:read|fetch|parse)\D*?\b([0-9a-f]{40,64})"
_STARTS_WITH_ID = re.compile("[0-9a-f]{40}")
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_DIFF_OPTS": "",
    "LANGUAGE": "C",
    "LC_ALL": "C",
}


class GitError(CodeauditError):
    """Git failed."""


class UnreadableError(GitError):
    """One change cannot be read, though others in the repository may be."""


def to_text(output: bytes) -> str:
    """Paths are bytes to git; this round-trips any of them, under any locale."""
    return output.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def pathspec(path: str) -> str:
    """Name exactly this path, from the top, as an argument that any locale passes on intact."""
    return os.fsdecode(to_bytes(f":(top,literal){path}"))


def run_git(
    directory: Path,
    *arguments: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    accept: tuple[int, ...] = (0,),
) -> bytes:
    """Return git's output. An exit code outside `accept` raises `GitError`."""
    options = () if arguments[0] == "version" else (*_OPTIONS, _REFUSED_BY_OLDER_GIT)
    command = ["git", "-C", str(directory), *options, *arguments]
    environment = {**os.environ, **_ENVIRONMENT, **(env or {})}
    if arguments[0] not in _CONNECTING:
        # Not every git knows GIT_NO_LAZY_FETCH, but none can fetch without a protocol.
        environment["GIT_ALLOW_PROTOCOL"] = "none"
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    except FileNotFoundError as error:
        raise GitError("git is not installed, or not on PATH") from error
    code, complaint = done.returncode, done.stderr
    # Exit code 1 can mean "no" or "they differ", but not when git also gives up aloud.
    if code not in accept or (code and b"fatal: " in complaint):
        if options and b"--config-env" in complaint:
            _require_version()
        if missing := re.search(_MISSING, complaint):
            raise missing_object(to_text(missing[1]))
        raise GitError(f"git {arguments[0]} failed: {_cause(to_text(complaint), code)}")
    return done.stdout


@cache
def git_version() -> str:
    return to_text(run_git(Path(), "version")).removeprefix("git version").strip()


def _require_version() -> None:
    if tuple(map(int, re.findall(r"\d+", git_version())[:2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise CodeauditError(f"git {git_version()} is too old: codeaudit needs {oldest} or later")


def with_config(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return an environment that adds config to the caller's, out of sight of the process list."""
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env: dict[str, str] = {}
    for key, value in settings:
        env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return env | {"GIT_CONFIG_COUNT": str(count)}


def _cause(complaint: str, code: int) -> str:
    lines = [line.strip() for line in complaint.splitlines() if line.strip()]
    fatal = [line.removeprefix("fatal: ") for line in lines if line.startswith("fatal: ")]
    return next(iter(fatal + lines), f"exit code {code}")


class Repository:
    """The repository that git finds from `directory`. Cheap to send to a worker process."""

    def __init__(self, directory: Path | str = ".") -> None:
        self.directory = Path(directory).absolute()
        self._answers: dict[tuple[str, ...], bytes] = {}
        self._recent: dict[tuple[tuple[str, ...], bytes], bytes] = {}
        try:
            facts = self.text(
                "rev-parse",
                "--is-shallow-repository",
                "--is-inside-work-tree",
                "--show-object-format",
                "--show-cdup",
                "--absolute-git-dir",
            )
        except GitError as error:
            cause = str(error).partition(" failed: ")[2] or error
            raise GitError(f"cannot read a repository at {self.directory}: {cause}") from error
        shallow, inside, self.object_format, places = facts.split("\n", 3)
        self.is_shallow = shallow == "true"
        self.has_work_tree = inside == "true"
        if self.has_work_tree:
            way_up, git_dir = places.split("\n", 1)
            self.root, self.git_dir = (self.directory / way_up).resolve(), Path(git_dir)
        else:
            # Without a work tree, the git directory is the root, and git's way up is no guide.
            self.root = self.git_dir = Path(self.text("rev-parse", "--absolute-git-dir"))

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        accept: tuple[int, ...] = (0,),
    ) -> bytes:
        if arguments[0] in _CONNECTING:
            self._recent.clear()
        return run_git(self.directory, *arguments, stdin=stdin, env=env, accept=accept)

    def text(self, *arguments: str, accept: tuple[int, ...] = (0,)) -> str:
        return to_text(self.run(*arguments, accept=accept)).removesuffix("\n")

    def query(
        self, *arguments: str, env: Mapping[str, str] | None = None, accept: tuple[int, ...] = (0,)
    ) -> bytes:
        """Like `run`, but git is asked only once: a run sees one state of the repository."""
        if arguments not in self._answers:
            self._answers[arguments] = self.run(*arguments, env=env, accept=accept)
        return self._answers[arguments]

    def recall(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Like `run`, for a question about object ids, whose answer only a fetch can change.

        The last few short answers are kept, as the stages of a small run ask much the same.
        """
        if (answer := self._recent.get(question := (arguments, stdin))) is None:
            answer = self.run(*arguments, stdin=stdin)
            if len(self._recent) >= _RECALLED_ANSWERS:
                self._recent.clear()
            if len(stdin) + len(answer) <= _RECALLED_BYTES:
                self._recent[question] = answer
        return answer

    @property
    def name(self) -> str:
        root = self.root.parent if self.root.name == ".git" else self.root
        return root.name.removesuffix(".git")

    @property
    def prefix(self) -> str:
        """The path from the top of the work tree to `directory` is empty, or ends in a slash."""
        return self.text("rev-parse", "--show-prefix")

    def is_tracked(self, path: str) -> bool:
        return bool(self.run("ls-files", "--", pathspec(path)))

    def is_enabled(self, key: str) -> bool:
        return self.text("config", "--bool", key, accept=(0, 1)) == "true"

    def config(self, pattern: str) -> dict[str, str]:
        """Return the settings whose keys match. Of several values, the last counts."""
        listed = self.text("config", "-z", "--get-regexp", pattern, accept=(0, 1))
        return dict(item.partition("\n")[::2] for item in listed.split("\0")[:-1])

    @property
    def is_partial(self) -> bool:
        return bool(self.config(r"^remote\..*\.promisor$|^extensions\.partialclone$"))

    def config_scope(self, key: str) -> str:
        """Return where the value that counts is set, such as `global`, or nothing."""
        return self.text("config", "--show-scope", "--get", key, accept=(0, 1)).partition("\t")[0]

    def set_config(self, key: str, value: str | None) -> None:
        """Set a key for this repository, or remove it."""
        edit = ("--unset-all", key) if value is None else ("--replace-all", key, value)
        self.run("config", "--local", *edit, accept=(0, 5) if value is None else (0,))

    @cached_property
    def common_dir(self) -> Path:
        """This is the git directory that all worktrees share."""
        return Path(self.text("rev-parse", "--path-format=absolute", "--git-common-dir"))

    def git_path(self, name: str) -> Path:
        """Find where git keeps `name`, allowing for worktrees and `core.hooksPath`."""
        return self.directory / self.text("rev-parse", "--git-path", name)

    @cached_property
    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    def describe_objects(self, names: Iterable[str]) -> dict[str, tuple[str, str, int]]:
        """Return the id, type and size of each name that resolves."""
        wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not wanted:
            return {}
        ask = self.recall if all(map(_STARTS_WITH_ID.match, wanted)) else self.run
        answers = to_text(ask("cat-file", "--batch-check", "--buffer", stdin=_lines(wanted)))
        found = {}
        for name, answer in zip(wanted, answers.split("\n"), strict=False):
            if (fields := answer.split(" "))[-1].isdigit():
                found[name] = (fields[0], fields[1], int(fields[2]))
        return found

    def read_objects(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(ids))
        if not wanted:
            return {}
        output = self.recall("cat-file", "--batch", "--buffer", stdin=_lines(wanted))
        contents, position = {}, 0
        for object_id in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise missing_object(object_id)
            position = start + int(size) + 1
            contents[object_id] = output[start : position - 1]
        return contents

    def read_files(
        self, names: Iterable[str], max_size: int, most: int | None = None
    ) -> dict[str, bytes]:
        """Return the contents of each `REVISION:PATH` that is a file, or of the first `most`."""
        described = self.describe_objects(names).items()
        blobs = dict([(name, facts) for name, facts in described if facts[1] == "blob"][:most])
        for name, (_, _, size) in blobs.items():
            if size > max_size:
                raise CodeauditError(f"{name} has {size:,} bytes; the limit is {max_size:,}")
        contents = self.read_objects(blob for blob, _, _ in blobs.values())
        return {name: contents[blob] for name, (blob, _, _) in blobs.items()}


def missing_object(object_id: str) -> UnreadableError:
    return UnreadableError(
        f"git object {object_id} is missing: in a partial clone, run "
        "`git fetch --refetch --no-filter`; otherwise check the repository with `git fsck`"
    )


def _lines(names: list[str]) -> bytes:
    return to_bytes("\n".join(names) + "\n")

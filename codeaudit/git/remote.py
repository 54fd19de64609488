"""Fetch what a depth-1 checkout lacks, and no more history than the change needs."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

from codeaudit.core.errors import CodeauditError
from codeaudit.git.repository import GitError, Repository, run_git, to_text, with_config
from codeaudit.git.revisions import Span, find_commit, parents_beyond, resolve, span_beyond

# Most changes lie within a glance. For a finding, the first of the depths is searched.
_GLANCE = "--depth=10"
_DEPTHS = ("--depth=100", "--depth=2000", "--unshallow")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")


class Remote:
    def __init__(self, repository: Repository, server_url: str, token: str) -> None:
        self.repository = repository
        header = f"http.{server_url}/.extraheader"
        secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # The empty value drops the checkout's own header: GitHub refuses two.
        settings = [(header, ""), (header, f"AUTHORIZATION: basic {secret}")]
        self._env = with_config(settings if token else [])
        # A depth can also shorten a history, so only a checkout of one commit starts with a glance.
        self._glances = len(repository.run("rev-list", "--max-count=2", "--all").split()) < 2

    def fetch_head(self) -> None:
        """Make HEAD the remote's, as a checkout would, but write no file."""
        self._fetch("--depth=1", "HEAD")
        self.repository.run("update-ref", "--no-deref", "HEAD", "FETCH_HEAD")

    def commit(self, object_id: str) -> str:
        if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", object_id):
            raise CodeauditError(f"the event names {object_id!r}, which is no commit id")
        if not find_commit(self.repository, object_id):
            self._fetch_tip(object_id)
        return resolve(self.repository, object_id)

    def commit_if_kept(self, object_id: str) -> str | None:
        """After a force push, the old tip may be gone."""
        try:
            return self.commit(object_id)
        except GitError:
            return None

    def branch(self, name: str) -> str | None:
        """Return its tip on the remote now: a checkout has no refs for other branches."""
        tip = self._remote_tip(f"refs/heads/{name}")
        return self.commit(tip) if tip else None

    def fetch_ref(self, ref: str) -> None:
        if self._remote_tip(ref):
            self._fetch_tip(f"+{ref}:{ref}")

    def copy_ref(self, url: str | None, ref: str, local: str) -> None:
        """Make `local` what `ref` is in another repository, or remove it: runners keep clones."""
        self.repository.run("update-ref", "-d", local)
        if url and self._remote_tip(ref, url):
            depth = ["--depth=1"] if self.cut_off() else []
            self.repository.run(*_FETCH, *depth, "--", url, f"+{ref}:{local}", env=self._env)

    def change_same_lines(self, first: Span, second: Span) -> bool:
        def patch_id(span: Span) -> list[bytes]:
            options = ("--no-renames", "--text", "--patch", "--unified=0")
            patch = self.repository.run("diff-tree", *options, span.bases[0], str(span.commit))
            return self.repository.run("patch-id", "--stable", stdin=patch).split()[:1]

        return len(first.bases) == len(second.bases) == 1 and patch_id(first) == patch_id(second)

    def span(self, head: str, known: Sequence[str], description: str) -> Span:
        """Return what `head` adds to the known commits, with every commit of it at hand."""

        def find() -> Span:
            found = span_beyond(self.repository, head, known, description)
            return found or Span((head,), head, description)

        for depth in self._depths:
            if not self.cut_off() or self._is_certain(find(), known):
                break
            self._glances &= depth == _GLANCE
            self._fetch(depth, head, *known)
        return find()

    def look_back(self, span: Span) -> bool:
        """Fetch the commits before a span, if a glance left them out. Tell whether it did."""
        if not self._glances or not self.cut_off():
            return False
        self._glances = False
        self._fetch(_DEPTHS[0], *filter(None, (span.commit, span.target, *span.bases)))
        return True

    def fetch_all_before(self, commit: str) -> None:
        if self.cut_off():
            self._fetch(_DEPTHS[-1], commit)

    @property
    def _depths(self) -> tuple[str, ...]:
        return (_GLANCE, *_DEPTHS) if self._glances else _DEPTHS

    def _is_certain(self, span: Span, known: Sequence[str]) -> bool:
        """Tell whether more history would leave the span as it is."""
        cut_off = self.cut_off()

        def is_whole(tips: Sequence[str], beyond: Sequence[str]) -> bool:
            return cut_off.isdisjoint(parents_beyond(self.repository, tips, beyond))

        if not is_whole([str(span.commit)], known):
            return False
        # A commit may only seem new because the known history is cut off above it.
        if not span.bases:
            return is_whole(known, ())
        return not self._glances or all(is_whole(known, [base]) for base in span.bases)

    def cut_off(self) -> set[str]:
        """Return the commits whose parents this clone lacks."""
        file = self.repository.git_path("shallow")
        return set(file.read_text().split()) if file.exists() else set()

    def _remote_tip(self, ref: str, url: str = "origin") -> str | None:
        listed = to_text(self.repository.run("ls-remote", "--", url, ref, env=self._env))
        rows = (line.split("\t") for line in listed.split("\n"))
        return next((row[0] for row in rows if row[-1] == ref), None)

    def _fetch_tip(self, refspec: str) -> None:
        # A full clone must stay full for the steps that follow.
        self._fetch(self._depths[0] if self.cut_off() else "--no-progress", refspec)

    def _fetch(self, option: str, *refspecs: str) -> None:
        self.repository.run(*_FETCH, option, "origin", *refspecs, env=self._env)


def open_remote(folder: Path, server_url: str, name: str, token: str) -> Remote:
    """In an empty folder, start a repository that holds the code only as git objects."""
    if any(folder.iterdir()):
        return Remote(Repository(folder), server_url, token)
    run_git(folder, "init", "--quiet")
    run_git(folder, "remote", "add", "origin", f"{server_url}/{name}")
    remote = Remote(Repository(folder), server_url, token)
    remote.fetch_head()
    return remote

"""Read the files with AI-written lines again, for the evidence and for what those lines touch."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.audit.records import identity_of
from codeaudit.audit.topics import topics_called
from codeaudit.audit.trees import Tree
from codeaudit.config.schema import Topic
from codeaudit.config.setup import Setup
from codeaudit.core.changes import FileChange, Range
from codeaudit.core.findings import Evidence, Group, Status
from codeaudit.detection.detector import Detector, with_evidence_from
from codeaudit.detection.parts import explain_parts
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress
from codeaudit.plumbing.sequences import chunks
from codeaudit.plumbing.text import split_lines
from codeaudit.plumbing.workers import run_jobs

_FILES_A_JOB = 50

Called = dict[tuple[str, Range], list[str] | None]
"""For the path and the first range of a group, its topics. Nothing but imports gives None."""


class _Inspected(Struct, frozen=True):
    evidence: list[Evidence | None]
    topics: list[list[str] | None]


def inspect(
    tree: Tree, files: Mapping[str, list[Group]], setup: Setup, progress: Progress
) -> tuple[dict[str, list[Group]], Called]:
    """Return the groups again, the flagged ones with their evidence, and what they call."""
    detector, settings, wholly = setup.detector, setup.settings, bool(setup.request.declared)
    chosen = ([g for g in its if wholly or g.status is not Status.CLEAR] for its in files.values())
    wanted = list(filter(None, chosen))

    def key(groups: list[Group]) -> bytes:
        version, listed = tree.versions[groups[0].path], [(g.ranges, g.flagged) for g in groups]
        facts = repr((groups[0].language, listed, settings.review, detector.explains))
        return cache_key("inspection", detector.model.digest, identity_of(version), facts)

    def compute(missing: list[list[Group]]) -> Iterator[_Inspected]:
        jobs = [
            (replace(tree, versions={g[0].path: tree.versions[g[0].path] for g in some}), some)
            for some in chunks(missing, _FILES_A_JOB)
        ]
        running = run_jobs(partial(_inspect, detector, settings.review), jobs, settings.jobs)
        return (
            own for batch in progress(running, len(jobs), "Gathering evidence") for own in batch
        )

    found = dict(files)
    called: Called = {}
    inspected = Cache(settings.cache).map(compute, wanted, key, _Inspected)
    for groups, own in zip(wanted, inspected, strict=True):
        path, evidence = groups[0].path, dict(zip(map(id, groups), own.evidence, strict=True))
        found[path] = [
            replace(g, evidence=evidence[id(g)]) if g.flagged else g for g in files[path]
        ]
        called |= {(path, g.ranges[0]): its for g, its in zip(groups, own.topics, strict=True)}
    return found, called


def _inspect(
    detector: Detector, configured: Sequence[Topic], job: tuple[Tree, Sequence[list[Group]]]
) -> list[_Inspected]:
    tree, listed = job
    texts = dict(tree.texts(tree.versions))
    files = [FileChange.whole(g[0].path, g[0].language, texts[g[0].path]) for g in listed]
    choices = [
        (f, [g.ranges for g in its if g.flagged]) for f, its in zip(files, listed, strict=True)
    ]
    explained = explain_parts(detector.model, [c for c in choices if c[1] and detector.explains])
    reasons = (its for of_file in explained for its in of_file)
    inspected = []
    for file, groups in zip(files, listed, strict=True):
        lines = split_lines(file.text)
        evidence = [
            with_evidence_from(group, lines, next(reasons, ())).evidence if group.flagged else None
            for group in groups
        ]
        topics = topics_called(file, [group.ranges for group in groups], configured)
        inspected.append(_Inspected(evidence, topics))
    return inspected

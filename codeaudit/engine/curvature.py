"""Choose the groups that get a second opinion, and add it to a report."""

import heapq
from collections.abc import Callable
from functools import lru_cache

from codeaudit.config.settings import Settings
from codeaudit.core.results import Curvature, Group, Report
from codeaudit.detection.curvature.locations import model_identity
from codeaudit.detection.curvature.percentiles import percentile
from codeaudit.detection.curvature.settings import CurvatureSettings
from codeaudit.languages.passages import Passage
from codeaudit.plumbing.cache import Cache, cache_key
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.text import split_lines


def nominate(
    groups: list[Group], settings: CurvatureSettings, file_text: Callable[[Group], str]
) -> None:
    """Keep the text of those that may fit the budget. Workers do this, and load no model."""
    lines_of = lru_cache(maxsize=64)(split_lines)
    for group in _least_certain(groups, settings):
        group.passage = Passage.of(lines_of(file_text(group)), group.ranges)


def add_curvature(report: Report, run: Settings, progress: Progress = silent) -> Report:
    """Measure the least certain of the nominated groups. No score or verdict changes."""
    if not (settings := run.curvature):
        return report
    cache = Cache(run.cache)
    groups = [group for change in report.changes for group in change.groups]
    chosen = _least_certain([group for group in groups if group.passage], settings)
    identity = (settings.method, str(settings.seed), *map(model_identity, settings.models))

    def key(passage: Passage) -> bytes:
        return cache_key(*identity, passage.context, passage.code)

    def compute(passages: list[Passage]) -> list[float]:
        from codeaudit.detection.curvature.measure import measure

        return [measure(passage, settings) for passage in passages]

    # One at a time, so that an interrupted run keeps what it has measured.
    for group in progress(chosen, len(chosen), "Measuring curvature"):
        assert group.passage
        (value,) = cache.map(compute, [group.passage], key)
        group.curvature = Curvature(settings.mode, value, percentile(value, settings))
    if len(chosen) < len(groups):
        report.notices.append(
            f"Curvature covers the {len(chosen):,} least certain of {len(groups):,} groups."
        )
    return report


def _least_certain(groups: list[Group], settings: CurvatureSettings) -> list[Group]:
    count = settings.budget or len(groups)
    return heapq.nsmallest(count, groups, key=lambda group: abs(group.score - 0.5))

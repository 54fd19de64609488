"""Choose the groups that get a language model's second opinion, and add it to a report."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from importlib.util import find_spec

from msgspec.structs import replace

from codeaudit.config.schema import Settings
from codeaudit.core.errors import needs_extra
from codeaudit.core.findings import Curvature, Group, Passage
from codeaudit.core.results import Report
from codeaudit.detection.curvature.passages import passage_of
from codeaudit.detection.curvature.settings import CurvatureSettings, model_folder, model_identity
from codeaudit.plumbing.progress import Progress, silent
from codeaudit.plumbing.text import split_lines


def check_ready(settings: CurvatureSettings) -> None:
    """Look for the libraries and the models, without the seconds that importing torch takes."""
    with needs_extra("curvature"):
        for module in ("torch", "transformers"):
            if not find_spec(module):
                raise ModuleNotFoundError(name=module)
    for name in settings.models:
        model_folder(name)


def nominate(
    groups: Sequence[tuple[Group, Callable[[], str]]], settings: CurvatureSettings | None
) -> list[Group]:
    """Give a passage to the groups that may fit the budget. Each comes with its file's reader."""
    chosen = _least_certain((group for group, _ in groups), settings) if settings else {}
    lines = lru_cache(maxsize=1)(lambda read: split_lines(read()))
    return [
        replace(group, passage=passage_of(lines(read), group.ranges))
        if id(group) in chosen
        else group
        for group, read in groups
    ]


def add_curvature(report: Report, settings: Settings, progress: Progress = silent) -> Report:
    """This is the last step of a run, so that the model is loaded once, and after any fork."""
    if not (wanted := settings.curvature):
        return report
    from codeaudit.detection.curvature.settings import percentile
    from codeaudit.plumbing.cache import Cache, cache_key

    check_ready(wanted)
    groups = [group for change in report.changes for group in change.groups]
    chosen = _least_certain((group for group in groups if group.passage), wanted)
    identity = (wanted.method, str(wanted.seed), *map(model_identity, wanted.models))

    def compute(passages: list[Passage]) -> Iterable[float]:
        from codeaudit.detection.curvature.measure import measure

        steps = progress(passages, len(passages), "Measuring curvature")
        return (measure(passage, wanted) for passage in steps)

    passages = [group.passage for group in chosen.values() if group.passage]
    values = Cache(settings.cache).map(
        compute, passages, lambda passage: cache_key(*identity, passage.context, passage.code)
    )
    measured = {
        key: replace(group, curvature=Curvature(wanted.mode, value, percentile(value, wanted)))
        for (key, group), value in zip(chosen.items(), values, strict=True)
    }
    changes = [
        replace(
            change,
            groups=[measured.get(id(group), group) for group in change.groups],
            all_findings=[
                replace(f, group=measured.get(id(f.group), f.group)) for f in change.all_findings
            ],
        )
        for change in report.changes
    ]
    report = replace(report, changes=changes)
    if len(chosen) == len(groups):
        return report
    return report.with_notices(
        f"Curvature covers the {len(chosen):,} least certain of {len(groups):,} groups."
    )


def _least_certain(groups: Iterable[Group], settings: CurvatureSettings) -> dict[int, Group]:
    """The keys are identities, since two groups of a history may be equal."""
    chosen = sorted(groups, key=lambda group: abs(group.score - 0.5))[: settings.budget or None]
    return {id(group): group for group in chosen}

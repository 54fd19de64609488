"""Resolve a run's settings, model and calibration, once and from one trusted place."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codeaudit.config.files import (
    CONFIG_FILES,
    load_config,
    mentions_policy,
    parse_config,
    read_config,
)
from codeaudit.config.schema import Config, FailOn, Request, Settings
from codeaudit.core.errors import CodeauditError, ConfigError
from codeaudit.detection.calibration import CALIBRATION_FILE, Calibration, parse_calibration
from codeaudit.detection.detector import Detector
from codeaudit.detection.header import ModelFile
from codeaudit.diffs.loading import Selection
from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, Uncommitted, find_commit, merge_bases, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.provenance.description import read_description, read_template
from codeaudit.provenance.signatures import Signatures

Heads = Sequence[str | Uncommitted]


class Setup(Struct, frozen=True):
    """All that a change is judged by."""

    source: Snapshot
    """Whatever steers a verdict is read here, and nowhere else."""
    guarded: bool
    """The source is the change's target, so the change's own settings are only reported."""
    request: Request
    settings: Settings
    detector: Detector
    outdated_calibration: Calibration | None
    """It was fitted to another model, and the detector only carries its bar over."""
    files: frozenset[str]
    """Besides the usual files, the setup was read from these paths of the repository."""

    @property
    def signatures(self) -> Signatures:
        return Signatures(self.settings.signatures)

    @property
    def selection(self) -> Selection:
        revision = self.source.revision
        return Selection(
            excluded=self.settings.exclude,
            strict=self.settings.ever_rejects(FailOn.UNDECLARED),
            attributes_from=revision if self.guarded and isinstance(revision, str) else None,
            families=self.detector.model.header.families,
        )

    @property
    def identity(self) -> str:
        """This names all that decides the result of a commit, for the keys of the cache."""
        settings, detector = replace(self.settings, jobs=1), self.detector
        target = (self.source.revision, sorted(self.files)) if self.guarded else None
        request = replace(self.request, settings=replace(self.request.settings, jobs=1))
        scoring = (detector.identity, detector.offset, detector.local_rates, detector.explains)
        return repr((target, request, settings, scoring))

    @property
    def for_worker(self) -> "Setup":
        """A worker process starts no workers of its own."""
        return replace(self, detector=replace(self.detector, jobs=1))


def choose_setup(
    repository: Repository, request: Request, target: str | None, heads: Heads
) -> Setup:
    """A gate follows the target. Advice follows the checkout, so an edit counts at once."""
    if request.rules_from or asks_for_policy(Snapshot(repository, target), request):
        return target_setup(repository, request, target, heads)
    return own_setup(checkout(repository), request)


def asks_for_policy(source: Snapshot, request: Request) -> bool:
    """Settings that cannot be read must not switch off the policy that they may hold."""
    if request.fail_on:
        return request.fail_on is not FailOn.NOTHING
    try:
        content, name, _ = _config_file(source, request, guarded=True)
    except ConfigError:
        return True
    try:
        return request.merged_with(parse_config(content, name)).enforces
    except ConfigError:
        return request.settings.enforces or mentions_policy(content, name)


def target_setup(
    repository: Repository, request: Request, target: str | None, heads: Heads
) -> Setup:
    """Resolve the setup for bringing `heads` into `target`, which none of them can change."""
    if request.rules_from:
        target = resolve(repository, request.rules_from)
    source, config = Snapshot(repository, target), Config()
    try:
        config = parse_config(*_config_file(source, request, guarded=True))
        return _resolve(source, request, config, stored_calibration(source), guarded=True)
    except CodeauditError:
        # Otherwise a broken setup would bar the very change that mends it.
        mendable = {*CONFIG_FILES, CALIBRATION_FILE, *_named_files(source, request, config)}
        if not target or not _changes_only(repository, target, heads, mendable):
            raise
        if request.config and not _inside(source, request.config):
            raise
    # The change holds no code, but it is still rejected if it leaves the setup broken.
    config = Config(fail_on=FailOn.UNDECLARED) if asks_for_policy(source, request) else Config()
    request = replace(request, settings=replace(request.settings, model=None))
    return _resolve(source, request, config, None, guarded=True)


def own_setup(source: Snapshot, request: Request, calibrated: bool = True) -> Setup:
    """Resolve the setup for code that answers to no target, such as a whole history or tree."""
    config = parse_config(*_config_file(source, request, guarded=False))
    calibration = stored_calibration(source) if calibrated else None
    return _resolve(source, request, config, calibration, guarded=False)


def own_settings(source: Snapshot, request: Request) -> Settings:
    """Resolve the settings alone, for a command that scores nothing."""
    return request.merged_with(parse_config(*_config_file(source, request, guarded=False)))


def checkout(repository: Repository) -> Snapshot:
    if repository.has_work_tree:
        return Snapshot(repository)
    return Snapshot(repository, find_commit(repository, "HEAD"))


def _resolve(
    source: Snapshot,
    request: Request,
    config: Config,
    calibration: Calibration | None,
    guarded: bool,
) -> Setup:
    settings, chosen = request.merged_with(config), request.settings.model
    if request.description:
        signatures, template = Signatures(settings.signatures), read_template(source)
        described = read_description(request.description, signatures, template)
        request = replace(request, declared=(*request.declared, *described))
    if chosen and not (guarded and _inside(source, chosen)):
        model = ModelFile.at(chosen)
    elif path := _model_path(source, request, config):
        model = _stored_model(source, path)
    else:
        model = ModelFile.at()
    standard = model.header.thresholds_at(settings.false_alarm_rate)
    explains = request.with_reasons and not request.no_source
    detector = Detector(
        model, standard, jobs=settings.jobs, cache=settings.cache, explains=explains
    )
    if calibration and calibration.model == model.header.id:
        detector, calibration = detector.calibrated(calibration), None
    elif calibration:
        detector = replace(detector, thresholds=calibration.carry_over(standard))
    files = _named_files(source, request, config) if guarded else frozenset()
    return Setup(source, guarded, request, settings, detector, calibration, files)


def _config_file(source: Snapshot, request: Request, guarded: bool) -> tuple[bytes, str, str]:
    """Return the content and the name of the settings file, and how an error describes it."""
    if not (file := request.config):
        content, name = read_config(source)
        return content, name, source.describe(name)
    if guarded and (path := _inside(source, file)):
        return _require(source, path), file.name, source.describe(path)
    try:
        return file.read_bytes(), file.name, str(file)
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from error


def stored_calibration(source: Snapshot) -> Calibration | None:
    if (content := source.read(CALIBRATION_FILE).get(CALIBRATION_FILE)) is None:
        return None
    return parse_calibration(content, source.describe(CALIBRATION_FILE))


def _model_path(source: Snapshot, request: Request, config: Config) -> str | None:
    if request.settings.model:
        return _inside(source, request.settings.model)
    return config.model.as_posix() if config.model else None


def _stored_model(source: Snapshot, path: str) -> ModelFile:
    return ModelFile.of(source.describe(path), partial(_require, source, path))


def _named_files(source: Snapshot, request: Request, config: Config) -> frozenset[str]:
    paths = (_model_path(source, request, config), _inside(source, request.config))
    return frozenset(filter(None, paths))


def _inside(source: Snapshot, file: Path | None) -> str | None:
    """Return the repository's path for a file that the caller names, if a change could edit it."""
    repository = source.place
    if not file or isinstance(repository, Path) or not repository.has_work_tree:
        return None
    # Links below the root are the change's to set, so they are not followed.
    file = file.absolute()
    root = next((up for up in reversed(file.parents) if up.resolve() == repository.root), None)
    if not root:
        return None
    path = file.relative_to(root).as_posix()
    linked = file.resolve() != repository.root / path
    return path if linked or repository.is_tracked(path) or source.read(path) else None


def _require(source: Snapshot, path: str) -> bytes:
    if not (found := source.read(path)):
        raise ConfigError(f"{source.describe(path)} is missing (a gate reads the target's files)")
    return found[path]


def _changes_only(repository: Repository, target: str, heads: Heads, allowed: set[str]) -> bool:
    spans = [
        Span(merge_bases(repository, target, head if isinstance(head, str) else "HEAD"), head, "")
        for head in heads
    ]
    entries = (entry for sides in list_entries(repository, spans) for entry in sides[0])
    paths = {version.path for entry in entries for version in (entry.old, entry.new) if version}
    return bool(paths) and paths <= allowed


def edited_setup(
    repository: Repository, setup: Setup, span: Span, paths: Sequence[str]
) -> Iterator[str]:
    """Yield those of a span's paths that will change the setup. Raise if they will break it."""
    yield from (p for p in paths if p in setup.files or p.rpartition("/")[2] == ".gitattributes")
    head = Snapshot(repository, span.head)
    if CALIBRATION_FILE in paths:
        stored_calibration(head)
        yield CALIBRATION_FILE
    touched = [path for path in CONFIG_FILES if path in paths]
    if not touched and setup.files.isdisjoint(paths):
        return
    proposed = load_config(head)
    with suppress(ConfigError):
        if proposed == load_config(Snapshot(repository, next(iter(span.bases), None))):
            touched = []
    if proposed.model:
        try:
            _stored_model(head, proposed.model.as_posix())
        except CodeauditError as error:
            raise ConfigError(str(error)) from error
    yield from touched[:1]

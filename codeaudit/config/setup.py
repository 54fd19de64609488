"""The rules that a change is judged by, all read from one trusted place."""

import atexit
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from codeaudit.config.policy import FailOn, Policy
from codeaudit.config.schema import CONFIG_FILES, Config, load_config, parse_config
from codeaudit.config.settings import Request, Settings
from codeaudit.core.errors import ConfigError
from codeaudit.detection.calibration import CALIBRATION_FILE, Calibration, parse_calibration
from codeaudit.diffs.loading import Selection
from codeaudit.git.entries import list_entries
from codeaudit.git.repository import Repository
from codeaudit.git.revisions import Span, Uncommitted, find_commit, resolve
from codeaudit.git.snapshot import Snapshot
from codeaudit.plumbing.text import decode
from codeaudit.provenance.signatures import Signatures

Heads = Sequence[str | Uncommitted]


@dataclass(frozen=True, slots=True)
class Rules:
    source: Snapshot
    """Config, models and anything else that steers a verdict are read here, and nowhere else."""
    guarded: bool
    """The source is the change's target, and what the change says about rules is only reported."""
    request: Request
    config: Config
    settings: Settings
    policy: Policy
    files: frozenset[str]
    """The paths, besides `CONFIG_FILES`, that the rules were read from."""

    @property
    def signatures(self) -> Signatures:
        return Signatures(self.config.signatures)

    @property
    def selection(self) -> Selection:
        revision = self.source.revision
        return Selection(
            excluded=self.config.exclude,
            strict=self.policy.ever_rejects(FailOn.UNDECLARED),
            attributes_from=revision if self.guarded and isinstance(revision, str) else None,
        )


def choose_rules(
    repository: Repository, request: Request, target: str | None, heads: Heads
) -> Rules:
    """A gate follows the target. Advice follows the checkout, so an edit counts at once."""
    if request.rules_from or is_gate(Snapshot(repository, target), request):
        return target_rules(repository, request, target, heads)
    return own_rules(checkout(repository), request)


def is_gate(target: Snapshot, request: Request) -> bool:
    if request.fail_on:
        return request.fail_on is not FailOn.NOTHING
    try:
        return _policy(request, _read_config(target, request, guarded=True)).enforces
    except ConfigError:
        # A typing error must not switch off the policy that stands beside it.
        files = (
            [request.config.read_bytes()] if request.config else target.read(*CONFIG_FILES).values()
        )
        return any(re.search("fail[-_]on", decode(content)) for content in files)


def target_rules(
    repository: Repository, request: Request, target: str | None, heads: Heads
) -> Rules:
    """The rules for bringing `heads` into `target`, which none of them can change."""
    if request.rules_from:
        target = resolve(repository, request.rules_from)
    source = Snapshot(repository, target)
    try:
        config, calibration = _read_config(source, request, guarded=True), _calibration(source)
    except ConfigError:
        # Otherwise invalid settings would bar the very change that repairs them.
        if request.config or not target or not _only_config_changes(repository, target, heads):
            raise
        config, calibration = Config(), None
    return _rules(source, request, config, calibration, guarded=True)


def own_rules(source: Snapshot, request: Request, calibrated: bool = True) -> Rules:
    """For code that answers to no target, such as a whole history or tree."""
    config = _read_config(source, request, guarded=False)
    return _rules(
        source, request, config, _calibration(source) if calibrated else None, guarded=False
    )


def checkout(repository: Repository) -> Snapshot:
    if repository.has_work_tree:
        return Snapshot(repository)
    return Snapshot(repository, find_commit(repository, "HEAD"))


def _rules(
    source: Snapshot,
    request: Request,
    config: Config,
    calibration: Calibration | None,
    guarded: bool,
) -> Rules:
    settings = replace(request.settings, calibration=calibration)
    model = _inside(source, settings.model) if guarded else None
    if not settings.model:
        model = config.model
    if model:
        settings = replace(settings, model=_copy_out(_require(source, model)))
    if rate := request.false_alarm_rate or config.false_alarm_rate:
        settings = replace(settings, false_alarm_rate=rate)
    files = frozenset(filter(None, (model, _inside(source, request.config))))
    return Rules(source, guarded, request, config, settings, _policy(request, config), files)


def _policy(request: Request, config: Config) -> Policy:
    if request.fail_on is FailOn.NOTHING:
        return Policy()
    return Policy(request.fail_on or config.fail_on, config.paths, request.allow_out_of_time)


def _read_config(source: Snapshot, request: Request, guarded: bool) -> Config:
    if not (file := request.config):
        return load_config(source)
    if guarded and (path := _inside(source, file)):
        return parse_config(_require(source, path), file.name, source.describe(path))
    return parse_config(file.read_bytes(), file.name, str(file))


def _calibration(source: Snapshot) -> Calibration | None:
    found = source.read(CALIBRATION_FILE)
    return (
        parse_calibration(found[CALIBRATION_FILE], source.describe(CALIBRATION_FILE))
        if found
        else None
    )


def _inside(source: Snapshot, file: Path | None) -> str | None:
    """The repository's path for a file that the caller names, if a change could edit it."""
    repository = source.place
    if not file or isinstance(repository, Path) or not repository.has_work_tree:
        return None
    # Links below the root are the change's to set, so they are not followed.
    root = next((up for up in reversed(file.parents) if up.resolve() == repository.root), None)
    if not root:
        return None
    path = file.relative_to(root).as_posix()
    linked = file.resolve() != repository.root / path
    tracked = linked or repository.run("ls-files", "--", f":(top,literal){path}")
    return path if tracked or source.read(path) else None


def _require(source: Snapshot, path: str) -> bytes:
    if not (found := source.read(path)):
        raise ConfigError(f"{source.describe(path)} is missing (a gate reads the target's files)")
    return found[path]


def _copy_out(model: bytes) -> Path:
    with tempfile.NamedTemporaryFile(prefix="codeaudit-", suffix=".npz", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        copy.write(model)
    return Path(copy.name)


def _only_config_changes(repository: Repository, target: str, heads: Heads) -> bool:
    listed = list_entries(repository, [Span((target,), head, "") for head in heads])
    paths = {entry.path for (entries,) in listed for entry in entries}
    return bool(paths) and paths <= {*CONFIG_FILES, CALIBRATION_FILE}


def changed_rules(
    repository: Repository, rules: Rules, span: Span, paths: Sequence[str]
) -> Iterator[str]:
    """Those of a span's paths that will change the rules. Raises if they will be invalid."""
    for path in paths:
        if path in rules.files or path.rpartition("/")[2] == ".gitattributes":
            yield path
    if CALIBRATION_FILE in paths:
        _calibration(Snapshot(repository, span.head))
        yield CALIBRATION_FILE
    touched = [path for path in CONFIG_FILES if path in paths]
    if not touched and rules.config.model not in paths:
        return
    head = Snapshot(repository, span.head)
    proposed = load_config(head)
    if proposed.model:
        _require(head, proposed.model)
    with suppress(ConfigError):
        if proposed == load_config(Snapshot(repository, next(iter(span.bases), None))):
            return
    yield from touched[:1]

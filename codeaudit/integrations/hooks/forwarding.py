"""Give one repository a hooks folder of its own, where the user's config shares one among all."""

import shlex
import shutil
from pathlib import Path

from codeaudit.git.repository import Repository
from codeaudit.integrations.hooks.scripts import read_script, write_script

_KEY = "core.hooksPath"
_FORWARDER = """\
#!/bin/sh
{mark}
shared={shared}
[ ! -x "$shared" ] || exec "$shared" "$@"
"""
_MARK = "# codeaudit gave this repository its own hooks folder. The shared hooks still run."
# Other hooks change or slow git merely by existing, so they are forwarded only if they do exist.
_USUAL_HOOKS = (
    *("pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("applypatch-msg", "pre-applypatch", "post-applypatch", "sendemail-validate"),
    *("pre-rebase", "post-rewrite", "post-checkout", "post-merge", "pre-push", "pre-auto-gc"),
    *("pre-receive", "update", "post-receive", "post-update"),
)


def _own_folder(repository: Repository) -> Path:
    return repository.common_dir / "codeaudit-hooks"


def shared_folder(repository: Repository) -> Path | None:
    """Return the hooks folder, if other repositories use it too."""
    if repository.config_scope(_KEY) not in ("global", "system"):
        return None
    folder = repository.git_path("hooks").resolve()
    own = (repository.root, repository.common_dir)
    return None if any(folder.is_relative_to(place.resolve()) for place in own) else folder


def leave_shared_folder(repository: Repository) -> Path | None:
    """Return the folder that was left. Its hooks go on running, also those added later."""
    own = _own_folder(repository)
    chosen = repository.git_path("hooks")
    if chosen.name == own.name and chosen != own and own.is_dir():
        # The repository was moved or copied.
        repository.set_config(_KEY, own.as_posix())
    if not (shared := shared_folder(repository)):
        return None
    present = (file.name for file in shared.glob("*") if file.is_file() and not file.suffix)
    for name in {*_USUAL_HOOKS, *present}:
        target = shlex.quote((shared / name).as_posix())
        write_script(own / name, _FORWARDER.format(mark=_MARK, shared=target))
    repository.set_config(_KEY, own.as_posix())
    return shared


def rejoin_shared_folder(repository: Repository) -> None:
    """The repository's own folder goes once it does nothing but forward."""
    own = _own_folder(repository)
    if own.is_dir() and all(_MARK in read_script(file) for file in own.iterdir()):
        if repository.git_path("hooks") == own:
            repository.set_config(_KEY, None)
        shutil.rmtree(own)

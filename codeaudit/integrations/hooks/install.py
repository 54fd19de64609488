"""Install and remove a hook, so that it outlasts a hook manager and displaces no other hook."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from codeaudit.git.repository import Repository
from codeaudit.integrations.hooks import forwarding, lefthook, scripts
from codeaudit.integrations.hooks.places import Managed, find_manager, has_companion, hook_path
from codeaudit.integrations.hooks.scripts import KEPT_SUFFIX, PROGRAM_KEY, Call, is_own_script

GATE, ADVICE = "gate", "advice"


def installed_key(hook: str) -> str:
    """Git's config remembers each hook's role, so that `doctor` notices one that vanished."""
    return f"codeaudit.{hook}"


def install_hook(
    repository: Repository, hook: str, program: Path, options: Sequence[str], enforces: bool
) -> list[str]:
    """Return sentences that say what was done."""
    writes_message = hook == "prepare-commit-msg"
    enforces = enforces and not writes_message
    calls = [Call(hook, program, options, enforces)]
    if hook == "pre-commit" and (enforces or has_companion(repository)):
        calls.append(Call("commit-msg", program, options, enforces, is_companion=True))
    said = []
    if shared := forwarding.leave_shared_folder(repository):
        said.append(
            f"Other repositories share {shared}, so this one now has a core.hooksPath of its own. "
            "The shared hooks still run."
        )
    role = "enforces the policy" if enforces else "gives advice"
    role = "helps to disclose when an agent commits" if writes_message else role
    for call in calls:
        if managed := find_manager(repository, call.hook):
            files = _install_managed(repository, managed, call)
            said.append(f"Installed for {managed.manager}: it {role}. Commit {files}.")
        if not managed or not managed.is_active:
            path = hook_path(repository, call.hook)
            said += _install_own(path, call)
            kept = ", after the hook that was there" if _exists(_kept(path)) else ""
            until = f", until {managed.manager} takes over" if managed else ""
            said.append(f"Installed {path}: it {role}{kept}{until}.")
        repository.set_config(installed_key(call.hook), GATE if enforces else ADVICE)
    return said


def uninstall_hook(repository: Repository, hook: str) -> list[Path]:
    """Return the files from which codeaudit was removed."""
    hooks = [hook, "commit-msg"] if hook == "pre-commit" and has_companion(repository) else [hook]
    removed = []
    for name in hooks:
        path = hook_path(repository, name)
        if managed := find_manager(repository, name):
            removed += [managed.script] if scripts.remove_part(managed.script) else []
            if managed.config:
                lefthook.remove(managed.config, name)
            elif managed.is_active:
                _restore_husky_stub(path)
        # The pre-commit framework and lefthook rename a hook that is in their way.
        for file in (path, path.with_name(f"{name}.legacy"), path.with_name(f"{name}.old")):
            if is_own_script(file):
                _remove_own(file, _kept(path))
                removed.append(file)
        if _exists(_kept(path)) and not is_own_script(path):
            _set_aside(_kept(path))
        repository.set_config(installed_key(name), None)
    forwarding.rejoin_shared_folder(repository)
    return removed


def _install_managed(repository: Repository, managed: Managed, call: Call) -> str:
    """Return the names of the files that were written."""
    root = repository.root
    # Hooks start at the top of the work tree, which lies elsewhere in another clone.
    options = [option.replace(f"={root}/", "=", 1) for option in call.options]
    if managed.config:
        lefthook.enter(managed.config, call.hook)
    elif managed.is_active:
        _restore_husky_stub(hook_path(repository, call.hook))
    scripts.add_part(managed.script, replace(call, options=options).shared_part())
    repository.set_config(PROGRAM_KEY, call.program.as_posix())
    written = filter(None, (managed.script, managed.config))
    return " and ".join(file.resolve().relative_to(root.resolve()).as_posix() for file in written)


def _restore_husky_stub(path: Path) -> None:
    """A script of ours may stand in the place of husky's, or have been overwritten by it."""
    if is_own_script(path):
        _remove_own(path, _kept(path))
    elif path.parent.name == "_":
        _kept(path).unlink(missing_ok=True)


def _install_own(path: Path, call: Call) -> list[str]:
    kept, said = _kept(path), []
    if _exists(path) and not is_own_script(path):
        # Another program overwrote our hook, so the one that we kept has not run since.
        if _exists(kept) and scripts.read_script(kept) != scripts.read_script(path):
            said.append(f"An older hook, which no longer ran, is now {_set_aside(kept)}.")
        path.replace(kept)
    scripts.write_script(path, call.own_script(kept))
    return said


def _set_aside(kept: Path) -> Path:
    names = (kept.with_name(f"{kept.name}.{number}") for number in count(1))
    return kept.rename(next(name for name in names if not _exists(name)))


def _remove_own(path: Path, kept: Path) -> None:
    if _exists(kept):
        kept.replace(path)
    else:
        path.unlink()


def _kept(path: Path) -> Path:
    return path.with_name(path.name + KEPT_SUFFIX)


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()

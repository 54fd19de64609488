"""Where a repository's hooks live: in git's own folder, or with a hook manager or a forge."""

import os
from pathlib import Path

from msgspec import Struct

from codeaudit.core.errors import CodeauditError
from codeaudit.diffs.own_hooks import MARKER
from codeaudit.git.outputs import stays_in
from codeaudit.git.repository import Repository
from codeaudit.integrations.hooks import lefthook
from codeaudit.integrations.hooks.scripts import COMPANION, KEPT_SUFFIX, read_script


class Managed(Struct, frozen=True):
    """A manager rewrites git's hook at will, and runs a script that the project commits."""

    manager: str
    script: Path
    is_active: bool
    """In a fresh clone, git's hook does not lead to the manager yet."""
    config: Path | None = None


def hook_path(repository: Repository, hook: str) -> Path:
    """Git starts this file. Gitea's own runs all that lie in a folder beside it."""
    path = repository.git_path("hooks") / hook
    folder = path.with_name(f"{hook}.d")
    script = read_script(path)
    if hook == "pre-receive" and folder.is_dir() and ".d/" in script and MARKER not in script:
        return folder / "codeaudit"
    return path


def find_manager(repository: Repository, hook: str) -> Managed | None:
    if hook == "pre-receive" or not repository.has_work_tree:
        return None
    root, path = repository.root, Path(os.path.normpath(hook_path(repository, hook)))
    found = None
    if path.parent.name == "_":
        # Husky's stubs run the script of the same name one folder up.
        found = Managed("husky", path.parent.parent / hook, path.with_name("h").is_file())
    elif path.parent.name == ".husky":
        found = Managed("husky", path, is_active=True)
    elif config := lefthook.find_config(root):
        is_active = lefthook.is_lefthook_s(read_script(path))
        found = Managed("lefthook", lefthook.script_path(root, config, hook), is_active, config)
    elif (root / ".husky").is_dir():
        found = Managed("husky", root / ".husky" / hook, is_active=False)
    for file in filter(None, (found.script, found.config) if found else ()):
        if not stays_in(file, root):
            raise CodeauditError(f"{file} leads out of the work tree")
    return found


def scripts_that_run(repository: Repository, hook: str) -> list[Path]:
    """List the file that git starts for a hook, and those that it is known to start in turn."""
    path = hook_path(repository, hook)
    if path.parent.name == f"{hook}.d":
        programs = sorted(path.parent.iterdir()) if is_runnable(path.parent.with_name(hook)) else []
        return list(filter(is_runnable, programs))
    if not is_runnable(path):
        return []
    chained = [path.with_name(hook + KEPT_SUFFIX)] if MARKER in read_script(path) else []
    if is_framework_s(read_script(path)):
        chained.append(path.with_name(f"{hook}.legacy"))
    found = [path, *filter(is_runnable, chained)]
    managed = find_manager(repository, hook)
    is_called = managed and (not managed.config or lefthook.is_entered(managed.config, hook))
    if managed and managed.is_active and is_called and managed.script.is_file():
        found += [managed.script] if managed.script.resolve() != path.resolve() else []
    return found


def is_runnable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def is_framework_s(script: str) -> bool:
    """Tell whether the pre-commit framework wrote this hook."""
    return "hook-impl" in script and "pre-commit" in script


def has_companion(repository: Repository) -> bool:
    """Tell whether a commit-msg hook will enforce the policy of pre-commit."""
    return any(COMPANION in read_script(p) for p in scripts_that_run(repository, "commit-msg"))


def takes_push_options(repository: Repository) -> bool:
    """Gitea switches them on in a git config of its own."""
    is_forge = hook_path(repository, "pre-receive").parent.name == "pre-receive.d"
    return is_forge or repository.is_enabled("receive.advertisePushOptions")

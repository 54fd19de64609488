"""Find each place that means to start codeaudit as a hook, and whether git would get there."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from codeaudit.git.repository import Repository
from codeaudit.integrations.hooks import lefthook
from codeaudit.integrations.hooks.places import (
    find_manager,
    hook_path,
    is_framework_s,
    is_runnable,
    scripts_that_run,
)
from codeaudit.integrations.hooks.scripts import PROGRAM_KEY, read_script
from codeaudit.plumbing.sequences import unique

_FRAMEWORK_CONFIG = ".pre-commit-config.yaml"
_FRAMEWORK_ENTRY = re.compile(
    r"""(?s)\bid"?:\s*["']?codeaudit(?:-([\w-]+))?(.*?)(?=\b(?:id|repo)"?:|\Z)"""
)
_COMMENT = re.compile(r"(?m)^\s*#.*|\s#\s.*")
_OWN_PROGRAM = re.compile(r"(?m)^codeaudit=([^$].*)")
_READY_POLICY = re.compile(r"(?m)^fail_on=\W?(\w+)")
_USES_STDIN = re.compile(r'use_stdin"?\s*[:=]\s*true')


class Obstacle(Struct, frozen=True):
    cause: str
    remedy: str


class Mention(Struct, frozen=True):
    """A file that starts codeaudit with these options, unless something stands in the way."""

    file: Path
    options: list[str]
    obstacle: Obstacle | None


def find_mentions(repository: Repository, hook: str) -> list[Mention]:
    return [*_in_scripts(repository, hook), *_in_framework(repository, hook)]


def _in_scripts(repository: Repository, hook: str) -> Iterator[Mention]:
    path, running = hook_path(repository, hook), scripts_that_run(repository, hook)
    managed = find_manager(repository, hook)
    config = managed.config if managed else None
    files = [*running, path, repository.common_dir / "hooks" / hook]
    files += filter(None, (managed.script, config) if managed else ())
    for file in unique(Path(os.path.normpath(file)) for file in files):
        text = read_script(file)
        if (options := _options(text, hook)) is None:
            continue
        is_managed = managed and file in (managed.script, config)
        # Lefthook also runs the commands in its configuration.
        is_command = managed and managed.is_active and file == config and bool(running)
        runs = is_command or file.resolve() in map(Path.resolve, running)
        obstacle = None
        if not runs:
            obstacle = _not_reached(file, path, managed.manager if managed and is_managed else "")
        elif managed and is_managed and os.environ.get(managed.manager.upper()) in ("0", "false"):
            name = managed.manager.upper()
            obstacle = Obstacle(f"the variable {name} switches it off", f"unset {name}")
        elif config and is_managed and hook == "pre-push":
            obstacle = _in_lefthook(file, config)
        yield Mention(file, options, obstacle or _without_program(repository, text, hook))


def _options(script: str, hook: str) -> list[str] | None:
    """Return the options that the script gives to `codeaudit hook run`, if it calls that."""
    text = _COMMENT.sub("", script).replace("\\\n", " ")
    if not (call := re.search(rf"codeaudit\S* hook run {hook}\b(.*)", text)):
        return None
    given = re.split(r" -- | \|\| | && |;", f"{call[1]} ")[0]
    try:
        words = shlex.split(given)
    except ValueError:
        words = [word.strip("\"',") for word in given.split()]
    options = [word for word in words if not word.startswith(("$", "{"))]
    return options + [f"--fail-on={policy}" for policy in _READY_POLICY.findall(text)]


def _not_reached(file: Path, hook_file: Path, manager: str) -> Obstacle:
    again = f"run `codeaudit hook install {hook_file.name}` again, with its options"
    if manager:
        command = "npx husky" if manager == "husky" else "lefthook install"
        return Obstacle(f"{manager} is not set up to start it", f"run `{command}`, or {again}")
    if file.parent.resolve() != hook_file.parent.resolve():
        return Obstacle(f"git takes its hooks from {hook_file.parent}", again)
    return Obstacle("it is not executable", f"run `chmod +x {shlex.quote(str(file))}`")


def _in_lefthook(file: Path, config: Path) -> Obstacle | None:
    remedy = "remove it there, and run `codeaudit hook install pre-push` with its options"
    if not _USES_STDIN.search(lefthook.settings_for(config, "pre-push")):
        return Obstacle("without `use_stdin: true`, lefthook hides what is being pushed", remedy)
    if file == config:
        return Obstacle("lefthook skips a command when you push any but the current branch", remedy)
    return None


def _without_program(repository: Repository, script: str, hook: str) -> Obstacle | None:
    remedy = f"run `codeaudit hook install {hook}` again, with its options"
    if own := _OWN_PROGRAM.search(script):
        program = " ".join(shlex.split(own[1]))
        return None if is_runnable(Path(program)) else Obstacle(f"{program} is gone", remedy)
    chosen = repository.config(PROGRAM_KEY).get(PROGRAM_KEY, "") if PROGRAM_KEY in script else ""
    by_path = re.search(r"(\S*/codeaudit)\W? hook run", script)
    if by_path or is_runnable(Path(chosen)) or shutil.which("codeaudit"):
        return None
    return Obstacle("codeaudit is not on the PATH", remedy)


def _in_framework(repository: Repository, hook: str) -> Iterator[Mention]:
    config = repository.root / _FRAMEWORK_CONFIG
    for suffix, entry in _FRAMEWORK_ENTRY.findall(_COMMENT.sub("", read_script(config))):
        if (suffix or "pre-commit") != hook:
            continue
        name = f"codeaudit-{suffix}".rstrip("-")
        obstacle = None
        if not any(is_framework_s(read_script(p)) for p in scripts_that_run(repository, hook)):
            cause = "the pre-commit framework is not installed for this hook"
            obstacle = Obstacle(cause, f"run `pre-commit install --hook-type {hook}`")
        elif name in map(str.strip, os.environ.get("SKIP", "").split(",")):
            obstacle = Obstacle("the variable SKIP names it", "unset SKIP")
        arguments = re.search(r'args"?:\s*(\[[^]]*|(?:\s*- .*)+)', entry)
        words = re.findall(r"[^\s\[,\"']+", arguments[1]) if arguments else []
        yield Mention(config, [word for word in words if word != "-"], obstacle)

"""Small changes through every interface, beside the start-up floor and three other hooks.

    pip install bandit commit-check no-ai-marks
    python benchmarks/startup.py SOURCE...

A hook's time is that of the git command with the hook, less that without it. Each run has a cold
cache. Every round runs each case once, and a figure is the median of the rounds.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path

from inputs import edit, file_name, gather
from measuring import COMMAND, measure

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.runner import Api, Runner
from tests.support import AI_PYTHON, Repo, copy_project, script

ROUNDS = 11
FLOOR = "import numpy, tree_sitter, tree_sitter_python"
PEERS = {
    "no-ai-marks staged": ("pre-commit", "no-ai-marks staged"),
    "no-ai-marks message": ("commit-msg", 'no-ai-marks message "$1"'),
    "commit-check": ("commit-msg", 'commit-check --message "$1"'),
    "bandit": ("pre-commit", "bandit --quiet --exit-zero a.py"),
}
YARDSTICKS = ("floor", "no-ai-marks staged", "commit-check")
MESSAGE = "feat: read the options\n\nThe parser now keeps quotes."
DECLARED = f"{MESSAGE}\n\nCo-authored-by: Claude <noreply@anthropic.com>"
FORMATS = ("terminal", "json", "sarif", "markdown", "github", "gitlab", "csv", "html")

_numbers = count()


def seconds(command, cwd=None):
    shutil.rmtree(os.environ["CODEAUDIT_CACHE_DIR"], ignore_errors=True)
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - start


def command(repo, *arguments):
    return partial(seconds, [COMMAND, *arguments], repo.path)


def repository(scratch, *commits):
    repo = Repo.create(scratch / f"repository{next(_numbers)}")
    repo.git("config", "gc.auto", "0")
    for files in commits:
        repo.commit(files)
    return repo


def with_edit(scratch, language, sources):
    name = file_name(language, 0)
    return repository(scratch, *({name: text} for text in edit(sources[language], 200)))


def added_by(hook, repo, git_command, undo):
    """Return a timer of what a hook's script adds to a git command."""

    def timed(mode):
        hook.chmod(mode)
        taken = seconds(["git", *git_command], repo.path)
        undo()
        return taken

    return lambda: timed(0o755) - timed(0o644)


def installed(repo, hook_type):
    assert repo.codeaudit("hook", "install", hook_type).returncode == 0
    return repo.path / repo.git("rev-parse", "--git-path", f"hooks/{hook_type}")


def on_commit(scratch, base, files, message, install):
    repo = repository(scratch, base, files)
    uncommit = partial(repo.git, "reset", "--soft", "HEAD~1")
    uncommit()
    return added_by(install(repo), repo, ["commit", "-m", message], uncommit)


def on_push(scratch, base, commits, message, hook_type):
    repo = repository(scratch, base)
    start, server = repo.git("rev-parse", "HEAD"), repo.clone(f"{repo.path}.git", "--bare")
    repo.git("remote", "add", "origin", server.path)
    repo.git("fetch", "-q")
    for files in commits:
        repo.commit(files, message)

    def unpush():
        server.git("update-ref", "refs/heads/main", start)
        repo.git("update-ref", "refs/remotes/origin/main", start)

    hook = installed(server if hook_type == "pre-receive" else repo, hook_type)
    return added_by(hook, repo, ["push", "origin", "main"], unpush)


def peers(scratch, sources):
    def install(hook_type, line, repo):
        script(hook := repo.path / ".git/hooks" / hook_type, f"exec {COMMAND.parent}/{line}")
        return hook

    yield "floor", partial(seconds, [sys.executable, "-c", FLOOR])
    before, after = ({"a.py": text} for text in edit(sources["python"], 200))
    for name, hook in PEERS.items():
        yield name, on_commit(scratch, before, after, MESSAGE, partial(install, *hook))


def hooks(scratch, sources):
    before, after = ({"a.py": text} for text in edit(sources["python"], 200))
    pieces = ["".join(t.splitlines(True)[:100]) for t in sources["python"] if t.count("\n") > 100]
    many = [{f"m{number}.py": text} for number, text in enumerate(pieces[:50])]
    changes = {
        "200 lines": ([after], MESSAGE, ("pre-commit", "commit-msg")),
        "nothing to score": ([{"notes.txt": "Notes.\n"}], MESSAGE, ("pre-commit", "commit-msg")),
        "200 declared lines": ([after], DECLARED, ("commit-msg",)),
        "50 commits, 5,000 lines": (many, MESSAGE, ()),
    }
    for name, (commits, message, commit_hooks) in changes.items():
        for hook in commit_hooks:
            install = partial(installed, hook_type=hook)
            yield f"{hook}, {name}", on_commit(scratch, before, commits[0], message, install)
        for hook in ("pre-push", "pre-receive"):
            yield f"{hook}, {name}", on_push(scratch, before, commits, message, hook)
    install = partial(installed, hook_type="prepare-commit-msg")
    yield "prepare-commit-msg", on_commit(scratch, before, after, MESSAGE, install)


def scans(scratch, sources):
    for language in sources:
        repo = with_edit(scratch, language, sources)
        yield f"scan, 200 lines of {language}", command(repo, "scan", "HEAD")
    repo = repository(scratch, {"README": ""})
    repo.commit({f"ai{number}.py": f"{AI_PYTHON}copy = {number}\n" for number in range(3)})
    for name in FORMATS:
        yield f"scan with findings, {name}", command(repo, "scan", "HEAD", f"--format={name}")
    yield "explain", command(repo, "explain", "ai0.py:20")


def other_commands(scratch, sources):
    repo = with_edit(scratch, "python", sources)
    peak = measure("-C", repo.path, "scan", "HEAD", cache=scratch / "cache").main_megabytes
    print(f"A scan of 200 lines peaks at {peak:.0f} MB.")
    (description := scratch / "description").write_text(f"{MESSAGE}\n\n- [x] I ran it.\n\n" * 50)
    yield "scan --description", command(repo, "scan", "HEAD", f"--description={description}")
    program = "from codeaudit import api; api.render(api.scan('.', 'HEAD'))"
    yield "the Python API", partial(seconds, [sys.executable, "-c", program], repo.path)
    yield "doctor", command(repo, "doctor")
    yield "--help", command(repo, "--help")

    def undone(*arguments):
        taken = command(repo, *arguments)()
        repo.git("reset", "-q", "--hard", head), repo.git("clean", "-qf")
        return taken

    head = repo.git("rev-parse", "HEAD")
    yield "declare", partial(undone, "declare", "HEAD", "--agent=Claude")
    yield "init, with one change to replay", partial(undone, "init", "--policy=disclose")


def large_repository(scratch, sources):
    before, after = edit(sources["python"], 200)
    files = {f"d{number % 1_000}/m{number}.py": "x = 1\n" for number in range(100_000)}
    repo = repository(scratch, files | {"a.py": before})
    repo.write({"a.py": after})
    repo.git("add", "a.py")
    time.sleep(1)  # git reads again every file that is as new as its index
    yield "100,000 files, git status", partial(seconds, ["git", "status"], repo.path)
    yield "100,000 files, bare scan", command(repo, "scan")
    yield "100,000 files, scan --staged", command(repo, "scan", "--staged")


def action(scratch, sources, api):
    repo = with_edit(scratch, "python", sources)
    before, after = repo.git("rev-parse", "HEAD~1", "HEAD").split()
    event = {"ref": "refs/heads/main", "before": before, "after": after, "commits": []}
    event["repository"] = {"default_branch": "main"}
    (temp := scratch / "runner").mkdir()
    runner = Runner(copy_project(scratch / "action"), temp)

    def timed():
        shutil.rmtree(scratch / "workspace", ignore_errors=True)
        workspace = repo.clone(scratch / "workspace", "--depth=1")
        start = time.perf_counter()
        job = runner.run(workspace.path, "push", event, api, {})
        assert not job.code, job.log
        return time.perf_counter() - start

    yield "the Action's steps, installed", timed


def show(cases):
    """The first round only warms the machine up."""
    _, *rounds = ({name: timed() for name, timed in cases.items()} for _ in range(ROUNDS + 1))
    medians = {name: statistics.median(times[name] for times in rounds) for name in cases}
    print(f"{'':42}{'ms':>5}", *(f"{'x ' + name:>20}" for name in YARDSTICKS))
    for name, median in medians.items():
        ratios = (f"{median / medians[yardstick]:20.2f}" for yardstick in YARDSTICKS)
        print(f"{name:42}{median * 1000:5.0f}", *ratios)


if __name__ == "__main__":
    found = gather(sys.argv[1:], lines=60_000)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder, Api() as api:
        Path(folder, "config").write_text("[user]\nname = A\nemail = a@example.com\n")
        os.environ["GIT_CONFIG_GLOBAL"] = f"{folder}/config"
        os.environ["CODEAUDIT_CACHE_DIR"] = f"{folder}/cache"
        parts = (peers, hooks, scans, other_commands, large_repository, partial(action, api=api))
        show({name: timed for part in parts for name, timed in part(Path(folder), found)})
        api.shutdown()

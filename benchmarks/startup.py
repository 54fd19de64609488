"""Small changes through every interface, as multiples of the start-up floor.

    python benchmarks/startup.py SOURCE...

A hook's time is that of the git command with the hook, less that without it. Each run has a cold
cache. Each figure is the median of several runs that alternate with runs of the floor.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import edit, file_name, gather
from measuring import COMMAND, measure

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.runner import Api, Runner
from tests.support import AI_PYTHON, Repo, copy_project

RUNS = 7
FLOOR = [sys.executable, "-c", "import click, numpy, tree_sitter, rich"]


def seconds(command, cwd=None):
    shutil.rmtree(os.environ["CODEAUDIT_CACHE_DIR"], ignore_errors=True)
    start = time.perf_counter()
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)
    return time.perf_counter() - start


def show(name, timed, memory=""):
    seconds(FLOOR), timed()
    pairs = [(timed(), seconds(FLOOR)) for _ in range(RUNS)]
    ours, floor = map(statistics.median, zip(*pairs, strict=True))
    print(f"{name}: {ours * 1000:.0f} ms, {ours / floor:.2f}x of {floor * 1000:.0f} ms{memory}")


def command(name, repo, *arguments):
    peak = measure("-C", repo.path, *arguments, cache=repo.path / ".git/cache").main_megabytes
    show(name, lambda: seconds([COMMAND, *arguments], repo.path), f", {peak:.0f} MB")


def with_edit(path, name, texts):
    before, after = edit(texts, 200)
    repo = Repo.create(path)
    repo.commit({name: before})
    repo.commit({name: after})
    return repo


def scans(scratch, sources):
    for language, texts in sources.items():
        repo = with_edit(scratch / language, file_name(language, 0), texts)
        command(f"scan, 200 lines of {language}", repo, "scan", "HEAD")
    command("--help", repo, "--help")
    repo.commit({f"ai{n}.py": f"{AI_PYTHON}copy = {n}\n" for n in range(3)})
    for name in ("terminal", "json", "sarif", "markdown", "github", "gitlab", "csv", "html"):
        command(f"scan with findings, {name}", repo, "scan", "HEAD", f"--format={name}")
    command("explain", repo, "explain", "ai0.py:20")


def large_repository(scratch, sources):
    before, after = edit(sources["python"], 200)
    repo = Repo.create(scratch / "large")
    repo.git("config", "gc.auto", "0")
    repo.commit({f"d{n % 1_000}/m{n}.py": "x = 1\n" for n in range(100_000)} | {"a.py": before})
    repo.write({"a.py": after})
    repo.git("add", "a.py")
    time.sleep(1)  # git reads again every file that is as new as its index
    repo.git("status")
    command("100,000 files, scan --staged", repo, "scan", "--staged")
    command("100,000 files, bare scan", repo, "scan")
    repo.commit()
    command("100,000 files, scan HEAD", repo, "scan", "HEAD")


def hook(name, hooked, hook_type, repo, git_command, undo):
    def timed(*options):
        taken = seconds(["git", *options, *git_command], repo.path)
        undo()
        return taken

    assert hooked.codeaudit("hook", "install", hook_type).returncode == 0
    script = hooked.path / hooked.git("rev-parse", "--git-path", f"hooks/{hook_type}")

    def difference():
        script.chmod(0o644)
        plain = timed()
        script.chmod(0o755)
        return timed() - plain

    show(f"{hook_type}, {name}", difference)
    script.unlink()


def hooks(scratch, sources):
    before, after = edit(sources["python"], 200)
    pieces = ["".join(t.splitlines(True)[:100]) for t in sources["python"] if t.count("\n") > 100]
    changes = {
        "no supported code": [{"notes.txt": "Notes.\n"}],
        "200 lines": [{"a.py": after}],
        "50 commits, 5,000 lines": [{f"m{n}.py": text} for n, text in enumerate(pieces[:50])],
    }
    for number, (name, commits) in enumerate(changes.items()):
        repo = Repo.create(scratch / f"hooked{number}")
        base = repo.commit({"a.py": before})
        server = repo.clone(scratch / f"server{number}.git", "--bare")
        repo.git("remote", "add", "origin", server.path)
        repo.git("fetch", "-q")
        for files in commits:
            repo.commit(files)

        def unpush(repo=repo, server=server, base=base):
            server.git("update-ref", "refs/heads/main", base)
            repo.git("update-ref", "refs/remotes/origin/main", base)

        for hooked, hook_type in ((repo, "pre-push"), (server, "pre-receive")):
            hook(name, hooked, hook_type, repo, ["push", "origin", "main"], unpush)

        def uncommit(repo=repo, base=base):
            repo.git("reset", "--soft", base)

        uncommit()
        for hook_type in ("pre-commit", "commit-msg") if len(commits) == 1 else ():
            hook(name, repo, hook_type, repo, ["commit", "-m", "change"], uncommit)


def action(scratch, sources):
    repo = with_edit(scratch / "pushed", "a.py", sources["python"])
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

    with Api() as api:
        print(f"the Action's steps, with the install: {timed():.1f} s")
        show("the Action's steps, installed", timed)
        api.shutdown()


if __name__ == "__main__":
    found = gather(sys.argv[1:], lines=60_000)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for part in (scans, large_repository, hooks, action):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config").write_text("[user]\nname = A\nemail = a@example.com\n")
            os.environ["GIT_CONFIG_GLOBAL"] = f"{folder}/config"
            os.environ["CODEAUDIT_CACHE_DIR"] = f"{folder}/cache"
            part(Path(folder), found)

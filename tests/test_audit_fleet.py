"""Auditing many repositories: URLs, failures, interruption, and a real Dask cluster."""

import base64
import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.audit.targets import parse_targets
from codeaudit.plumbing.workers import WorkerDiedError, run_apart
from tests.support import AI_PYTHON, BIN, DECLARING, HUMAN_PYTHON, Repo, codeaudit

SECRET = "s3cret-t0ken"


class GitFiles(SimpleHTTPRequestHandler):
    """Git's plain HTTP protocol behind a password. A request for slow.git waits to be let go."""

    def do_GET(self):
        self.server.requests.append(self.path)
        expected = "Basic " + base64.b64encode(f"robot:{SECRET}".encode()).decode()
        if self.headers["Authorization"] != expected:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        if "slow.git" in self.path:
            self.server.reached.set()
            self.server.released.wait(60)
        super().do_GET()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    repo.commit({"a.py": AI_PYTHON}, DECLARING)
    for name in ("fast.git", "slow.git"):
        repo.clone(tmp_path / "served" / name, "--bare").git("update-server-info")
    handler = partial(GitFiles, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.reached, server.released = [], threading.Event(), threading.Event()
        server.url = f"http://robot:{SECRET}@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def start(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([BIN / "codeaudit", "audit", *arguments], **pipes, **options)


def outcomes(output):
    return {tree["repository"]: tree["verdict"] for tree in json.loads(output)["changes"]}


def test_a_failure_is_named_and_stops_nothing_and_no_credential_is_kept(server, repo, tmp_path):
    Repo(tmp_path / "plain").write({"b.py": HUMAN_PYTHON})
    listed = ["# ours", f"{server.url}/gone.git", "", f"{server.url}/fast.git", " plain ", "plain"]
    (tmp_path / "list").write_bytes("\r\n".join(listed).encode("utf-8-sig"))
    outputs = [f"--output={kind}=out/{kind}" for kind in ("json", "csv", "sarif", "markdown")]
    arguments = ("--list", "list", "--fail-on", "any", "--save-baseline", "accepted", *outputs)
    result = codeaudit("audit", *arguments, cwd=tmp_path)
    assert (result.returncode, "gone.git" in result.stderr) == (2, True)
    found = outcomes((tmp_path / "out" / "json").read_text())
    assert found == {"gone": None, "fast": "declared", "plain": "no-signal"}
    reports = [result.stdout, *(file.read_text() for file in (tmp_path / "out").iterdir())]
    assert all("gone" in report and SECRET not in report for report in [*reports, result.stderr])
    cache = [f for f in Path(os.environ["CODEAUDIT_CACHE_DIR"]).rglob("*") if f.is_file()]
    assert not [file for file in cache if SECRET.encode() in file.read_bytes()]
    assert not (tmp_path / "accepted").exists()


def test_a_kept_clone_follows_its_remote(repo):
    for text in (AI_PYTHON, HUMAN_PYTHON, AI_PYTHON):
        repo.git("checkout", "-q", "-B", f"branch{len(text)}")
        head = repo.commit({"a.py": text})
        assert repo.changes("audit", repo.path.as_uri())[0]["commit"] == head


@given(
    st.text("abc:@/%+=", min_size=1),
    st.sampled_from(["https://me:{}@host/a.git", "https://{}@host/a"]),
)
def test_no_password_reaches_a_name(odd, pattern):
    url = pattern.format(f"{SECRET}{odd}")
    (target,) = parse_targets([url])
    assert target.name == "a"
    assert SECRET not in repr(target) + target.redact(f"cannot reach {url}")


def test_repositories_of_one_name_are_told_apart():
    targets = parse_targets(
        ["git@host:a/api.git", "https://host/b/api?token=abcd", "https://host/c"]
    )
    assert [target.name for target in targets] == ["host:a/api.git", "https://host/b/api", "c"]


def test_an_interrupted_run_resumes(server, tmp_path):
    report = tmp_path / "report.json"
    arguments = (f"{server.url}/fast.git", f"{server.url}/slow.git", f"--output=json={report}")
    running = start(*arguments, "--jobs", "1", start_new_session=True)
    assert server.reached.wait(60)
    os.killpg(running.pid, signal.SIGINT)
    assert running.communicate(timeout=60) == ("", "codeaudit: interrupted\n")
    assert (running.returncode, report.exists()) == (2, False)

    server.requests.clear()
    server.released.set()
    assert codeaudit("audit", *arguments).returncode == 0
    assert outcomes(report.read_text()) == {"fast": "declared", "slow": "declared"}
    assert not [path for path in server.requests if path.startswith("/fast.git/objects")]


def test_an_interrupted_run_without_a_cache_leaves_no_clone(server, repo, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = {**os.environ, "TMPDIR": str(scratch)}
    running = start(
        f"{server.url}/slow.git", repo.path, "--no-cache", env=env, start_new_session=True
    )
    assert server.reached.wait(60)
    assert list(scratch.iterdir())
    os.killpg(running.pid, signal.SIGINT)
    running.communicate(timeout=60)
    assert (running.returncode, list(scratch.iterdir())) == (2, [])


def die_on_two(number):
    return os._exit(1) if number == 2 else number


def test_a_job_that_kills_its_worker_costs_only_itself():
    results = list(run_apart(die_on_two, range(5), workers=2))
    assert isinstance(results.pop(2), WorkerDiedError)
    assert results == [0, 1, 3, 4]


def test_a_cluster_outlives_a_worker_killed_in_mid_run(server, repo, tmp_path):
    contact, log = tmp_path / "scheduler.json", tmp_path / "cluster.log"
    shared = ("--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", contact)
    with ExitStack() as stack:

        def dask(*arguments):
            stream = stack.enter_context(log.open("a"))
            command = [BIN / "dask", *arguments, *shared, "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, stderr=stream, cwd=tmp_path))
            stack.callback(process.kill)
            return psutil.Process(process.pid)

        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        deadline = time.monotonic() + 120
        while log.read_text().count("Registered to") < 2:
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        targets = (f"{server.url}/slow.git", f"{server.url}/gone.git", repo.path, "--format=json")
        running = start(*targets, "--scheduler", json.loads(contact.read_text())["address"])
        stack.callback(running.kill)
        assert server.reached.wait(60)
        (busy,) = (worker for worker in workers if is_cloning(worker))
        busy.kill()
        server.released.set()
        output, complaint = running.communicate(timeout=120)
    assert running.returncode == 2, complaint
    assert output == codeaudit("audit", *targets).stdout
    assert outcomes(output) == {"slow": "declared", "gone": None, "project": "declared"}
    assert SECRET not in output + complaint + log.read_text()


def is_cloning(worker):
    for child in worker.children():
        with suppress(psutil.Error):
            if "slow.git" in " ".join(child.cmdline()):
                return True
    return False


def audit_url(url, *options):
    result = codeaudit("audit", url, "--format=json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["changes"][0]["commit"]


def test_audits_of_one_url_can_run_at_once(repo):
    audit_url(repo.path.as_uri())
    for number in range(200):
        repo.git("update-ref", f"refs/heads/b{number}", "HEAD")
    head = repo.commit({"a.py": "x = 1\n"})
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(audit_url, [repo.path.as_uri()] * 4)) == {head}


@pytest.mark.parametrize("damage", ["short pack", "no pack", "lock", "no HEAD"])
def test_a_damaged_clone_is_made_anew_and_a_whole_one_is_kept(repo, damage):
    repo.commit({"a.py": HUMAN_PYTHON})
    audit_url(repo.path.as_uri())
    (pack,) = Path(os.environ["CODEAUDIT_CACHE_DIR"]).glob("clones/*/objects/pack/*.pack")
    first, clone = pack.stat().st_mtime_ns, pack.parents[2]
    assert repo.commit() == audit_url(repo.path.as_uri())
    assert pack.stat().st_mtime_ns == first
    pack.chmod(0o600)
    {
        "short pack": lambda: os.truncate(pack, 100),
        "no pack": pack.unlink,
        "lock": (clone / "refs/codeaudit/head.lock").touch,
        "no HEAD": (clone / "HEAD").unlink,
    }[damage]()
    assert repo.commit() == audit_url(repo.path.as_uri())


def test_the_next_run_removes_what_a_killed_one_left(server, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    cache = Path(os.environ["CODEAUDIT_CACHE_DIR"])

    def leftovers():
        return [*temporary.iterdir(), *cache.glob("clones/codeaudit-*")]

    command = [BIN / "codeaudit", "audit", f"{server.url}/slow.git"]
    with subprocess.Popen(command, start_new_session=True) as process:
        assert server.reached.wait(60)
        in_use = leftovers()
        audit_url(f"{server.url}/fast.git")
        assert leftovers() == in_use != []
        os.killpg(process.pid, signal.SIGKILL)
    server.released.set()
    audit_url(f"{server.url}/slow.git")
    assert leftovers() == []


@pytest.mark.parametrize("existing", [False, True])
def test_the_cache_is_private_when_a_url_comes_first(repo, existing):
    cache = Path(os.environ["CODEAUDIT_CACHE_DIR"])
    if existing:
        cache.mkdir(0o755)
    repo.commit({"a.py": AI_PYTHON})
    audit_url(repo.path.as_uri())
    private = [cache / "scores.sqlite", cache / "clones", *[cache] * (not existing)]
    assert [path for path in private if path.stat().st_mode & 0o077] == []

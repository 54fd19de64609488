"""A real Gitea server on loopback, with everything switched off that could reach another host."""

import base64
import json
import os
import queue
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import metadata
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from tests.support import BIN, PROJECT, SMALL_MODEL, STDLIB, needs

PASSWORD = "a-test-password"
SETTINGS = """\
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[repository]
ROOT = {home}/repositories
DISABLE_MIGRATIONS = true
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[openid]
ENABLE_OPENID_SIGNIN = false
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[log]
LEVEL = error
"""
LAUNCHER = """\
#!/bin/sh
export LD_LIBRARY_PATH={prefix}/lib PYTHONHOME={prefix} PYTHONPATH={prefix}/packages
exec {prefix}/bin/python -P -m codeaudit "$@"
"""
# Gitea does not run as root.
ACCOUNT = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def _link(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copy2(source, target)


def _dependencies(name, found):
    for requirement in metadata.requires(name) or ():
        if "extra" not in requirement:
            needed = re.match(r"[\w.-]+", requirement)[0]
            with suppress(metadata.PackageNotFoundError):
                found[needed] = metadata.distribution(needed)
                _dependencies(needed, found)
    return found


def _install_for_all(prefix):
    """Root's Python and checkout may be closed to the server's account, so it gets its own."""
    library = prefix / "lib" / STDLIB.name
    skip = shutil.ignore_patterns(
        "site-packages", "test", "idlelib", "config-*", "*.tsv", "*.opt-*"
    )
    shutil.copytree(STDLIB, library, ignore=skip, copy_function=_link)
    for shared in STDLIB.parent.glob("libpython*.so*"):
        _link(shared, prefix / "lib" / shared.name)
    _link(sys.executable, prefix / "bin/python")
    packages = prefix / "packages"
    for source, target in (("codeaudit", "codeaudit"), ("models", "codeaudit/models")):
        shutil.copytree(PROJECT / source, packages / target, ignore=skip, copy_function=_link)
    for distribution in _dependencies("git-codeaudit", {}).values():
        for file in distribution.files:
            if (
                ".." not in file.parts
                and file.locate().is_file()
                and not (packages / file).exists()
            ):
                _link(file.locate(), packages / file)
    program = prefix / "bin/codeaudit"
    program.write_text(LAUNCHER.format(prefix=prefix))
    program.chmod(0o755)
    return program


class _Deliveries(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.events.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Gitea:
    def __init__(self, folder, receiver):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url, self.home, self.receiver = f"http://127.0.0.1:{port}", folder / "home", receiver
        self.tokens = {}
        folder.chmod(0o755)
        _link(needs("gitea"), folder / "gitea")
        _link(SMALL_MODEL, folder / "model.npz")
        self.codeaudit = _install_for_all(folder / "opt") if ACCOUNT else BIN / "codeaudit"
        self.home.mkdir()
        (settings := self.home / "app.ini").write_text(SETTINGS.format(port=port, home=self.home))
        for path in (self.home, settings) if ACCOUNT else ():
            os.chown(path, ACCOUNT["user"], ACCOUNT["group"])
        self.command = [folder / "gitea", "--config", settings, "--work-path", self.home]
        env = {
            "HOME": str(self.home),
            "USER": "nobody" if ACCOUNT else os.environ.get("USER", ""),
            "PATH": f"{Path(shutil.which('git')).parent}{os.pathsep}{os.defpath}",
            "CODEAUDIT_MODEL": str(folder / "model.npz"),
        }
        self.options = {"cwd": self.home, "env": env, "text": True, **ACCOUNT}

    def run(self, *command):
        """Run a command as the server's administrator would: under its account."""
        result = subprocess.run(command, capture_output=True, timeout=120, **self.options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def call(self, user, method, path, body=None):
        secret = base64.b64encode(f"{user}:{self.tokens.get(user, PASSWORD)}".encode()).decode()
        headers = {"Authorization": f"Basic {secret}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def add_user(self, name):
        account = {"username": name, "password": PASSWORD, "email": f"{name}@example.com"}
        if name != "keeper":
            self.call("keeper", "POST", "admin/users", account | {"must_change_password": False})
        token = self.call(name, "POST", f"users/{name}/tokens", {"name": "t", "scopes": ["all"]})
        self.tokens[name] = token["sha1"]

    def remote(self, user, project):
        return f"{self.url.replace('//', f'//{user}:{self.tokens[user]}@')}/{project}.git"

    def send_events(self, project):
        """Gitea's Actions are given the same payloads as its webhooks."""
        config = {"url": f"http://127.0.0.1:{self.receiver.server_port}/", "content_type": "json"}
        hook = {"type": "gitea", "active": True, "events": ["pull_request"], "config": config}
        self.call("keeper", "POST", f"repos/{project}/hooks", hook)

    def next_event(self, action, label=None):
        while True:
            event = self.receiver.events.get(timeout=60)
            labels = [own["name"] for own in event["pull_request"]["labels"]]
            if event["action"] == action and "comment" not in event and label in (None, *labels):
                return event

    def _wait_until_up(self, process):
        deadline = time.monotonic() + 120
        while True:
            assert process.poll() is None and time.monotonic() < deadline, "Gitea did not start"
            with suppress(OSError):
                return self.call("keeper", "GET", "version")
            time.sleep(0.1)


@contextmanager
def running_gitea():
    """Its users are `keeper`, who owns the projects, `robot` and `visitor`."""
    with (
        tempfile.TemporaryDirectory(prefix="gitea-") as folder,
        HTTPServer(("127.0.0.1", 0), _Deliveries) as receiver,
    ):
        receiver.events = queue.Queue()
        gitea = Gitea(Path(folder), receiver)
        gitea.run(*gitea.command, "migrate")
        keeper = ("--username=keeper", f"--password={PASSWORD}", "--email=keeper@example.com")
        gitea.run(*gitea.command, "admin", "user", "create", "--admin", *keeper)
        threading.Thread(target=receiver.serve_forever, args=(0.05,), daemon=True).start()
        with subprocess.Popen([*gitea.command, "web"], **gitea.options) as process:
            try:
                gitea._wait_until_up(process)
                for name in ("keeper", "robot", "visitor"):
                    gitea.add_user(name)
                yield gitea
            finally:
                process.kill()
                receiver.shutdown()

"""Enough of GitHub to run action.yml: a runner for its steps, and the REST API on loopback."""

import json
import re
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

from tests.support import BIN, run


class Api(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.comments, self.labels, self.pull, self.read_only = [], set(), None, False
        self.timeline, self.refusal = [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, method, path, query, body):
        match method, path.removeprefix("/repos/owner/project/").split("/"):
            case "GET", ["pulls", "7"]:
                return 200, self.pull
            case "GET", ["commits", _, "pulls"]:
                return 200, [self.pull] if self.pull else []
            case "GET", ["issues", "7", "comments"]:
                size, page = int(query["per_page"][0]), int(query["page"][0])
                return 200, self.comments[(page - 1) * size : page * size]
            case "GET", ["issues", "7", "timeline"]:
                return 200, self.timeline if query["page"] == ["1"] else []
            case _ if self.refusal:
                return self.refusal[0], None
            case _ if self.read_only:
                return 403, None
            case "POST", ["issues", "7", "comments"]:
                self.comments.append({"id": len(self.comments), "user": {"type": "Bot"}, **body})
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number)].update(body)
            case "POST", ["issues", "7", "labels"]:
                self.labels.update(body["labels"])
            case "DELETE", ["issues", "7", "labels", name]:
                self.labels.remove(unquote(name))
            case _:
                return 404, None
        return 200, {}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size) or "null")
        status, answer = 401, None
        if self.headers["Authorization"] == "Bearer the-token":
            status, answer = self.server.answer(self.command, url.path, parse_qs(url.query), body)
        self.send_response(status)
        for name, value in self.server.refusal[1].items() if self.server.refusal else ():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = respond  # noqa: N815

    def log_message(self, *arguments):
        pass


@dataclass
class Job:
    code: int = 0
    log: str = ""
    summary: str = ""
    outputs: dict | None = None
    upload: dict | None = None
    """What upload-sarif was given."""

    @property
    def change(self):
        assert self.outputs["json-file"], self.log
        return json.loads(Path(self.outputs["json-file"]).read_text())["changes"][0]


class Runner:
    """Runs the `run` steps as written, apart from the slow install, which test_act.py covers."""

    def __init__(self, action_path, temp):
        self.action_path, self.temp = action_path, temp
        (temp / "codeaudit-env").symlink_to(BIN.parent)
        self.action = yaml.safe_load((action_path / "action.yml").read_text())

    def run(self, workspace, event_name, event, api, inputs, upload_allowed=True):
        files = {name: self.temp / name for name in ("EVENT_PATH", "OUTPUT", "STEP_SUMMARY")}
        files["EVENT_PATH"].write_text(json.dumps(event))
        files["STEP_SUMMARY"].write_text("")
        url = f"http://127.0.0.1:{api.server_port}"
        env = {f"GITHUB_{name}": str(path) for name, path in files.items()} | {
            "GITHUB_ACTION_PATH": str(self.action_path),
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_REPOSITORY": "owner/project",
            "GITHUB_API_URL": url,
            "GITHUB_SERVER_URL": url,
            "RUNNER_TEMP": str(self.temp),
            "no_proxy": "127.0.0.1",
        }
        context = {
            "github.token": "the-token",
            "github.workspace": workspace,
            "runner.temp": self.temp,
        }

        def fill(text):
            return re.sub(
                r"\$\{\{ (\S+) \}\}", lambda name: str(context.get(name[1], "")), str(text)
            )

        assert inputs.keys() <= self.action["inputs"].keys()
        for name, declared in self.action["inputs"].items():
            context[f"inputs.{name}"] = inputs.get(name, fill(declared["default"]))
        job = Job()
        for step in self.action["runs"]["steps"]:
            condition, name = step.get("if", ""), f"steps.{step.get('id')}"
            tests = re.findall(r"(\S+) == '(\w+)'", condition)
            if (job.code and "!cancelled()" not in condition) or any(
                context.get(k) != v for k, v in tests
            ):
                continue
            if "setup-python" in step.get("uses", ""):
                context[f"{name}.outputs.python-path"] = sys.executable
            elif "upload-sarif" in step.get("uses", ""):
                job.upload = {key: fill(value) for key, value in step["with"].items()}
                context[f"{name}.outcome"] = "success" if upload_allowed else "failure"
                job.code = job.code or int(not (upload_allowed or step.get("continue-on-error")))
            elif "run" in step and "pip install" not in step["run"]:
                assert "${{" not in step["run"]
                files["OUTPUT"].write_text("")
                result = run(
                    *("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]),
                    cwd=workspace / fill(step.get("working-directory", ".")),
                    env=env | {key: fill(value) for key, value in step.get("env", {}).items()},
                )
                job.code = job.code or result.returncode
                job.log += result.stdout + result.stderr
                for line in files["OUTPUT"].read_text().splitlines():
                    key, value = line.split("=", 1)
                    context[f"{name}.outputs.{key}"] = value
        job.summary = files["STEP_SUMMARY"].read_text()
        job.outputs = {name: fill(out["value"]) for name, out in self.action["outputs"].items()}
        return job

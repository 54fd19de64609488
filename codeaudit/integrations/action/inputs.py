"""What a run of the Action is given: its inputs, its event and the runner's files."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codeaudit.core.errors import CodeauditError
from codeaudit.plumbing.json_values import dig
from codeaudit.plumbing.text import decode


def read_input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _switch(name: str) -> bool:
    if (value := read_input(name).lower()) not in ("true", "false", ""):
        raise CodeauditError(f"the input '{name}' must be true or false, not {value!r}")
    return value == "true"


@dataclass(frozen=True, slots=True)
class Run:
    event_name: str
    event: dict[str, Any]
    repository: str
    server_url: str
    api_url: str
    temp: Path
    output_file: Path
    summary_file: Path
    token: str = field(repr=False)
    upload_sarif: bool
    comment: bool
    label: str
    declare_label: str
    declare_checkbox: str
    overrule_label: str
    baseline: str

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> "Run":
        try:
            return cls(
                event_name=env["GITHUB_EVENT_NAME"],
                event=json.loads(decode(Path(env["GITHUB_EVENT_PATH"]).read_bytes())),
                repository=env["GITHUB_REPOSITORY"],
                server_url=env["GITHUB_SERVER_URL"],
                api_url=env["GITHUB_API_URL"],
                temp=Path(env["RUNNER_TEMP"]),
                output_file=Path(env["GITHUB_OUTPUT"]),
                summary_file=Path(env["GITHUB_STEP_SUMMARY"]),
                token=read_input("token"),
                upload_sarif=_switch("upload-sarif"),
                comment=_switch("comment"),
                label=read_input("label"),
                declare_label=read_input("declare-label"),
                declare_checkbox=read_input("declare-checkbox"),
                overrule_label=read_input("overrule-label"),
                baseline=read_input("baseline"),
            )
        except KeyError as error:
            raise CodeauditError(
                f"{error.args[0]} is not set: this runs in GitHub Actions"
            ) from None
        except ValueError as error:
            raise CodeauditError(f"the event's payload is no JSON: {error}") from error

    def __post_init__(self) -> None:
        taken = (self.declare_label.lower(), self.overrule_label.lower())
        if self.label and self.label.lower() in taken:
            raise CodeauditError("'label' must differ from 'declare-label' and 'overrule-label'")

    def fact(self, *keys: str) -> str:
        """A value that this kind of event always has."""
        if not (value := dig(self.event, *keys)):
            raise CodeauditError(f"the {self.event_name} event lacks {'.'.join(keys)}")
        return str(value)

    @property
    def is_pull_request(self) -> bool:
        return "pull_request" in self.event

    @property
    def pull_number(self) -> int:
        return int(self.fact("pull_request", "number"))

    @property
    def is_github(self) -> bool:
        """Gitea and Forgejo run the same actions, and have their API under this path."""
        return not self.api_url.rstrip("/").endswith("/api/v1")

"""One page that holds its own data, styles and scripts, and loads nothing."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from typing import Any, TextIO

import jinja2
import msgspec

from codeaudit.core.results import Report
from codeaudit.report import handover, wording
from codeaudit.report.curvature import COLUMNS, curvature_rows
from codeaudit.report.overview import place
from codeaudit.report.page.content import page_content

_STYLES = ("page", "figures", "source", "print")
# They are joined into one module, in which each may use what those before it define.
_SCRIPTS = (
    *("figures", "elements", "address", "selection", "tables"),
    *("summary", "lists", "map", "charts", "source", "main"),
)
# Up to this size the data stays plain, so that anyone can search the file for what it holds.
_PLAIN_BYTES = 750_000


def write(report: Report, stream: TextIO) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"printable": wording.printable, "digest": _digest}
    content = page_content(report)
    data_type, data = _embedded(content)
    stream.write(
        environment.from_string(_asset("page.html")).render(
            content=content,
            date=handover.today(),
            facts=handover.facts(report).items(),
            problems=[*wording.failures(report), *wording.rejection(report)],
            notices=wording.notices(report),
            skipped=wording.skipped_lines(report),
            agent_files=_agent_files(report),
            curvature_columns=COLUMNS,
            curvature_rows=curvature_rows(report),
            style="\n".join(_asset(f"styles/{name}.css") for name in _STYLES),
            script="\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS),
            data_type=data_type,
            data=data,
        )
    )


def _agent_files(report: Report) -> list[str]:
    return [
        place(report, change, file.path) + (f", since {file.date}" if file.date else "")
        for change in report.changes
        for file in (change.summary.agent_files if change.summary else ())
    ]


def _asset(name: str) -> str:
    return files("codeaudit.report.page").joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _embedded(content: dict[str, Any]) -> tuple[str, str]:
    """Return a media type, and text that cannot end the element that holds it."""
    text = json.dumps(msgspec.to_builtins(content), separators=(",", ":")).replace("<", r"\u003c")
    if len(text) <= _PLAIN_BYTES:
        return "application/json", text
    return "application/gzip", base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()

"""The runs whose results are stored. The released code and today's code are run in the same way."""

import hashlib
import json
import re
import shutil
from html.parser import HTMLParser

from tests.released import repositories
from tests.support import RELEASED

FORMATS = {
    "json": "json",
    "sarif": "sarif",
    "markdown": "md",
    "github": "github.txt",
    "gitlab": "gitlab.json",
    "csv": "csv",
    "html": "html.txt",
}
COMMANDS = {
    "scan": ["scan", "HEAD~5..HEAD"],
    "gate": ["scan", "HEAD~4..HEAD", "--fail-on", "any"],
    "history": ["history"],
    "audit": ["audit"],
}
FEATURE_FAMILIES = (
    "code", "comments", "strings", "names", "shapes", "syntax", "leaves", "lines", "comment-form",
)  # fmt: skip
LAYOUT_COLUMNS = 19


def json_report(repo, *arguments):
    """The exit code and the JSON report, without the version and the wording of reasons."""
    result = repo.codeaudit(*arguments, "--format", "json")
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    del report["tool"]["version"]
    for change in report["changes"]:
        for group in change["groups"]:
            del group["reasons"]
    return {"exit": result.returncode, "report": report}


def command_results(name, parent):
    return json_report(repositories.project(parent), *COMMANDS[name])


def scores(parent):
    """The score of each change, and those of its groups apart from near copies."""
    found = {}
    for name, repo in repositories.changes_of_every_size(parent).items():
        change = repo.scan("HEAD")
        groups = [
            {key: group[key] for key in ("path", "ranges", "lines", "score", "flagged")}
            for group in change["groups"]
            if group["path"].startswith(("a.", "tides0."))
        ]
        found[name] = {"score": change["score"], "flagged": change["flagged"], "groups": groups}
    return found


def baseline_results(parent):
    """The gate on the tree that the baseline accepted, and on that tree with one more file."""
    repo = repositories.project(parent)
    gate = ("audit", "--baseline", RELEASED / "baseline.json", "--fail-on", "undeclared")
    accepted = json_report(repo, *gate)
    added = repositories.commit({"src/new.go": repositories.SAMPLES["go"]})
    repositories.build(repo.path, [added], start=1_750_000_000)
    return {"accepted": accepted, "grown": json_report(repo, *gate)}


def calibration_results(parent):
    repo = repositories.house_style(parent)
    without = json_report(repo, "scan", "HEAD")
    shutil.copy(RELEASED / "calibration.json", repo.path / ".codeaudit-calibration.json")
    rates = {
        rate: json_report(repo, "scan", "HEAD", "--false-alarm-rate", rate)
        for rate in ("0.1%", "1%", "5%")
    }
    return {"without": without, **rates}


def config_results(parent):
    """The released audit quoted the default's model and error rates here, so those are left out."""
    repo = repositories.configured(parent)
    (tree,) = json_report(repo, "audit")["report"]["changes"]
    del tree["summary"]["estimate"]
    return {"scan": json_report(repo, "scan", "HEAD~9..HEAD"), "tree": tree}


def feature_digests(features):
    """For each released family of features, its size and a digest of its keys in each group."""
    digests = {}
    for number, family in enumerate(FEATURE_FAMILIES):
        pairs = zip(features.keys.tolist(), features.groups.tolist(), strict=True)
        own = sorted((key, group) for key, group in pairs if key >> 28 == number)
        digests[family] = f"{len(own)} {hashlib.sha256(repr(own).encode()).hexdigest()[:16]}"
    return {"hashes": digests, "layout": features.layout[:, :LAYOUT_COLUMNS].tolist()}


def snapshots(name, parent):
    """The text of every report of one command, by the name of its file."""
    repo = repositories.project(parent)
    outputs = [f"--output={format_name}={parent / format_name}" for format_name in FORMATS]
    result = repo.codeaudit(*COMMANDS[name], *outputs)
    assert result.returncode in (0, 1), result.stderr
    texts = {
        "terminal.txt": result.stdout,
        "stderr.txt": f"{result.stderr}exit {result.returncode}\n",
    }
    for format_name, suffix in FORMATS.items():
        text = (parent / format_name).read_text("utf-8")
        if format_name == "html":
            text = _PageText.of(text)
        elif format_name in ("json", "sarif", "gitlab"):
            text = dump(json.loads(text, parse_float=lambda digits: round(float(digits), 3)))
        texts[suffix] = text
    version = json.loads(texts["json"])["tool"]["version"]
    any_version = re.compile(rf"(?<![\d.]){re.escape(version)}(?![\d.])")
    return {f"{name}.{suffix}": any_version.sub("VERSION", text) for suffix, text in texts.items()}


def dump(value):
    """JSON with one line for each innermost list or object, so that a diff can be read."""

    def lines(value, indent):
        flat = json.dumps(value, ensure_ascii=False)
        if not isinstance(value, dict | list) or "{" not in flat[1:]:
            return flat
        inner = indent + " "
        if isinstance(value, dict):
            items = [f"{json.dumps(key)}: {lines(item, inner)}" for key, item in value.items()]
        else:
            items = [lines(item, inner) for item in value]
        return f"{flat[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{flat[-1]}"

    return lines(value, "") + "\n"


class _PageText(HTMLParser):
    """The words of an HTML report and its embedded data, without styles and scripts."""

    @classmethod
    def of(cls, page):
        parser = cls()
        parser.parts, parser.element = [], None
        parser.feed(page)
        return "".join(parser.parts)

    def handle_starttag(self, tag, attributes):
        self.element = "data" if ("type", "application/json") in attributes else tag

    def handle_endtag(self, tag):
        self.element = None

    def handle_data(self, text):
        if self.element == "data":
            self.parts.append(dump(json.loads(text)))
        elif self.element not in ("script", "style") and text.strip():
            self.parts.append(" ".join(text.split()) + "\n")

"""Time and memory of an audit: cold, warm, on two cores, at ten times the size, and its reports.

    python benchmarks/audit_scale.py /usr/lib/jvm/openjdk-17/lib/src.zip [cores] [tenfold] [reports]

The tree is a million lines drawn from the archive. For ten million it is copied ten times, with a
comment that makes each copy new to the cache.
"""

import io
import json
import os
import random
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from measuring import measure, seconds_of

from codeaudit.audit.fleet import AuditOptions, run_audit
from codeaudit.config.schema import Request, Settings
from codeaudit.report import FORMATS, write_report

LINES = 1_000_000
FINDINGS = 25_000
AI_SAMPLE = Path(__file__).parent.parent / "tests" / "samples" / "assistant.py.txt"


def write_tree(tree, source, copies=1):
    with zipfile.ZipFile(source) as archive:
        names = [name for name in archive.namelist() if name.endswith(".java")]
        random.Random(0).shuffle(names)
        lines = 0
        while lines < LINES:
            content = archive.read(name := names.pop())
            lines += content.count(b"\n")
            for copy in range(copies):
                path = tree / str(copy) / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content + b"// copy %d\n" % copy)
    return tree


def cores(scratch, source):
    tree, cache = write_tree(scratch / "tree", source), scratch / "cache"
    one = measure("audit", tree, "--jobs=1", cache=scratch / "other")
    two = measure("audit", tree, "--jobs=2", cache=cache)
    print(f"one core: {one}\ntwo cores: {two}; {one.seconds / two.seconds:.2f}x")
    first, second = (
        measure("audit", tree, "--format=json", *options, cache=cache).output
        for options in ([], ["--no-cache"])
    )
    print(f"a second audit equals the first: {first == second}")
    for group in json.loads(first)["changes"][0]["groups"][::5_000][:3]:
        with (tree / group["path"]).open("a") as stream:
            stream.write("class Added {}\n")
        warm = measure("audit", tree, "--jobs=2", cache=cache)
        print(f"one file changed: {warm}; {one.cpu_seconds / warm.cpu_seconds:.1f}x in CPU time")


def tenfold(scratch, source):
    tree = write_tree(scratch / "tree", source, copies=10)
    small = measure("audit", tree / "0", "--jobs=2", cache=scratch / "other")
    large = measure("audit", tree, "--jobs=2", cache=scratch / "cache")
    print(f"a million lines: {small}\nten million: {large}")
    print(f"{large.seconds / small.seconds:.1f}x, {large.cpu_seconds / small.cpu_seconds:.1f}x CPU")


def reports(scratch, source):
    """One AI-written sample, repeated: the fewest lines, so the shortest audit, per finding."""
    os.environ["CODEAUDIT_CACHE_DIR"] = str(scratch / "cache")
    (tree := scratch / "tree").mkdir()
    text = AI_SAMPLE.read_text(encoding="utf-8") * 10
    request = Request(Settings(jobs=2))

    def audit(files):
        for number in range(files):
            (tree / f"m{number}.py").write_text(f"{text}copy = {number}\n", encoding="utf-8")
        found, options = [], AuditOptions(with_source=True)
        seconds = seconds_of(lambda: found.append(run_audit([str(tree)], request, options)))
        return found[0], len(found[0].changes[0].findings), seconds

    report, findings, cold = audit(FINDINGS // audit(1)[1] + 1)
    print(f"{findings:,} findings: {cold:.1f} s")
    for name in FORMATS:
        seconds = seconds_of(partial(write_report, report, name, io.StringIO()))
        print(f"{name}: {seconds:.2f} s, {seconds / cold:.1%} of the audit")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cores, tenfold, reports)}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), sys.argv[1])

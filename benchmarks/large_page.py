"""Size and speed of the HTML report for a million lines and 25,000 findings.

    python benchmarks/large_page.py [--keep DIRECTORY]

The results are made up, so no audit runs. It needs Chromium.
"""

import argparse
import random
import shutil
import sysconfig
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from codeaudit.core.findings import Arrival, Evidence, Group, Origin, Status
from codeaudit.core.results import ChangeResult, ErrorRates, Report, Scope
from codeaudit.core.shares import Estimate, FileShare, Review, Summary, count_lines
from codeaudit.report import render

_WORDS = "api auth cache client config core data event index job model net query store user view"
_AGENTS = [("claude", "opus"), ("claude", "sonnet"), ("copilot", None), ("cursor", None)]
_SOURCE_CHARACTERS = 12_000_000
_CLICKS = {
    "open an ordinary file": "#queue tbody tr:nth-child(5) a",
    "close that": "#close",
    "open a file of 20,000 lines": "#queue tbody a",
    "next finding": "#next",
    "close it": "#close",
    "list all files": "#views button:nth-child(2)",
    "sort them by name": "#breakdown th button",
    "show more of the queue": "#queue .more",
    "enter a directory": "#map a",
    "leave it": "#trail a",
}
# It ends with the frame that shows the result.
_CLICK = """async (selector) => {
  document.querySelector(selector).click();
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}"""


def made_up_report(lines, findings, with_source):
    """Files have about 200 lines from up to four commits, and the first has 20,000 lines."""
    draw = random.Random(0)
    text = Path(sysconfig.get_path("stdlib"), "argparse.py").read_text("utf-8").split("\n") * 10
    origins = [_origin(draw) for _ in range(lines // 200)]
    folders = ["/".join(draw.sample(_WORDS.split(), draw.randint(1, 4))) for _ in origins[::8]]
    # Groups have 20 lines on average.
    flagged = set(draw.sample(range(lines // 20), findings))
    groups, files, queue, sources, room = [], {}, [], {}, _SOURCE_CHARACTERS * with_source
    while left := lines // 20 - len(groups):
        name = "_".join(draw.sample(_WORDS.split(), 2))
        path = f"{draw.choice(folders)}/{name}{len(files)}.py"
        own, commits, end = [], draw.sample(origins, 4), 0
        for _ in range(min(draw.randint(1, 19) if files else 1_000, left)):
            span = (end + 1, end := end + draw.randint(10, 30))
            is_flagged = len(groups) + len(own) in flagged
            quoted = text[span[0] - 1 : span[1]] * with_source
            own.append(_group(path, span, draw.choice(commits), is_flagged, quoted, draw))
        groups += own
        files[path] = FileShare("python", counts := count_lines(own))
        if counts.inferred + counts.declared:
            queue.append(Review(path, (), False, counts.inferred, 0, counts.declared))
        if (room := room - len(source := "\n".join(text[:end]) + "\n")) >= 0:
            sources[path] = source
    summary = Summary(files, Estimate(0.8, 0.6, 1), queue, sources=sources)
    tree = ChangeResult("made-up", origins[0].commit, "made-up", groups=groups, summary=summary)
    return Report(Scope.TREES, "none", ErrorRates(0.01, 0.6, "lines"), [tree])


def _origin(draw):
    day = date(2026, 1, 1) - timedelta(draw.randrange(1_500))
    agent, model = draw.choice(_AGENTS) if draw.random() < 0.1 else (None, None)
    commit = draw.randbytes(20).hex()
    return Origin(commit, day.isoformat(), agent, model, arrival=draw.choice(list(Arrival)))


def _group(path, span, origin, is_flagged, quoted, draw):
    status, evidence = Status.DECLARED if origin.agent else Status.CLEAR, None
    if is_flagged:
        reasons = tuple(f"Line {span[0]}, “{line}”: people write this less." for line in quoted[:2])
        status, evidence = Status.UNDECLARED, Evidence("", span, 1, tuple(quoted[:6]), reasons)
        origin = Origin(origin.commit, origin.date, arrival=origin.arrival)
    size = span[1] - span[0] + 1
    return Group(
        path, "python", (span,), size, draw.random(), is_flagged, status, evidence, origin=origin
    )


def measure(browser, file, with_source):
    report = made_up_report(1_000_000, 25_000, with_source)
    start = time.process_time()
    file.write_text(render(report, "html"), "utf-8")
    seconds, megabytes = time.process_time() - start, file.stat().st_size / 1e6
    print(f"{file.name}: {report.changes[0].lines:,} lines, {megabytes:.2f} MB, {seconds:.1f} s")
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(file.as_uri())
    page.locator("#breakdown table").wait_for()
    print(f"  {(before := _milliseconds(session)):6.0f} ms  load")
    for name, selector in _CLICKS.items():
        page.evaluate(_CLICK, selector)
        print(f"  {(now := _milliseconds(session)) - before:6.0f} ms  {name}")
        before = now
    page.close()


def _milliseconds(session):
    """The CPU time of the page's main thread, which other work on the machine hardly changes."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(1000 * own["value"] for own in metrics if own["name"] == "TaskDuration")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="write the pages here")
    kept = parser.parse_args().keep
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        folder = (kept or Path(scratch)).resolve()
        measure(browser, folder / "no-source.html", with_source=False)
        measure(browser, folder / "source.html", with_source=True)


if __name__ == "__main__":
    main()

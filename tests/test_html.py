"""The HTML report, in Chromium."""

import json
import re
import shutil
from functools import cache

import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.large_page import made_up_report
from codeaudit.report import render
from tests.support import AI_JAVA, AI_PYTHON, DECLARING, HUMAN_PYTHON, Repo, needs, sample, stdlib

MARKUP = "<img src=x onerror=alert(1)><b>x"
SCRIPT = "</script><script>alert(2)</script><!--"
HOSTILE = f"src/odd #&+%/{MARKUP}.py"
KINDS = ("declared", "inferred", "ignored", "no_signal")
AI_RUST = sample("assistant.rs")
COMMANDS = {
    "audit": ("audit",),
    "fleet": ("audit", ".", "../other", "../absent"),
    "history": ("history",),
    "scan": ("scan", "HEAD~3..HEAD"),
    "no source": ("audit", "--no-source"),
}


def build_project(parent):
    repo = Repo.create(parent / "project")
    old = {"old.py": HUMAN_PYTHON, "lib/Zebra.py": stdlib("bisect"), "lib/apple.py": stdlib("stat")}
    repo.commit(old | {"CODEOWNERS": "* @core\nlib/ @Base\n"}, "start", "--date=2019-03-01T12:00Z")
    repo.commit({"src/Declared.java": AI_JAVA}, DECLARING, "--date=2025-01-05T12:00Z")
    repo.commit({"top.ts": sample("assistant.js")}, f"Add {MARKUP}", "--date=2025-02-05T12:00Z")
    ignored = f"// codeaudit: ignore ported by hand\n{AI_RUST}"
    repo.commit({"src/port.rs": ignored}, "Port it", "--date=2025-03-05T12:00Z")
    hostile = {HOSTILE: f"{AI_PYTHON}# {SCRIPT}\u202e\n"}
    repo.commit(hostile, "Add an odd file", "--date=2025-04-05T12:00Z")
    rewritten = {"top.ts": sample("assistant.ts"), "README.md": "Text.\n"}
    repo.commit(rewritten, "Try again", "--date=2025-06-05T12:00Z")
    Repo.create(parent / "other").commit({"lib/other.py": stdlib("sched")})
    return repo


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Each page is written when a test first asks for it, and so in that test's environment."""
    folder = tmp_path_factory.mktemp("pages")
    project = cache(lambda: build_project(folder))

    @cache
    def report(name):
        file = folder / f"{name}.html"
        if name == "large":
            file.write_text(render(made_up_report(1_000_000, 25_000, False), "html"), "utf-8")
            return file, None
        result = project().codeaudit(*COMMANDS[name], "--format=json", f"--output=html={file}")
        assert result.returncode == (2 if name == "fleet" else 0), result.stderr
        return file, json.loads(result.stdout)

    return report


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium-browser") or needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """The test fails if its page loads anything, reports an error or raises a dialog."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(15_000)
    page.on("request", lambda own: own.is_navigation_request() or faults.append(own.url))
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, reports):
    """Open a page, and return the JSON report of the same run."""

    def show(name, address=""):
        file, document = reports(name)
        page.goto(f"{file.as_uri()}#{address}")
        page.locator("#tiles .tile").first.wait_for()
        return document

    return show


def names(page, section):
    return page.locator(f"#{section} tbody td:first-child > :first-child").all_inner_texts()


def tile_lines(page):
    tiles = page.locator(", ".join(f"#{kind}" for kind in KINDS)).all()
    texts = {tile.get_attribute("id"): tile.locator("p").last.inner_text() for tile in tiles}
    return dict.fromkeys(KINDS, 0) | {kind: to_number(text) for kind, text in texts.items()}


def to_number(text):
    return int(re.search(r"[\d,]+", text)[0].replace(",", ""))


def kinds_of(counts):
    return {kind: counts[kind] for kind in KINDS}


def shaded(page, kind):
    lines = page.locator(f"#code .block.{kind} .line")
    return set(lines.evaluate_all("lines => lines.map(line => Number(line.dataset.number))"))


def lines_of(change, path, status):
    groups = (g for g in change["groups"] if (g["path"], g["status"]) == (path, status))
    return {line for g in groups for first, last in g["ranges"] for line in range(first, last + 1)}


def test_the_tiles_add_up(page, show):
    lines = show("audit")["summary"]["lines"]
    assert tile_lines(page) == kinds_of(lines) and all(kinds_of(lines).values())
    shares = [page.locator(f"#{kind} .figure").inner_text() for kind in KINDS]
    assert round(sum(float(share.rstrip("%")) for share in shares), 1) == 100


def test_a_directory_narrows_the_page_and_the_address_holds_it(page, show):
    summary = show("audit")["changes"][0]["summary"]
    (src,) = (own for own in summary["directories"] if own["path"] == "src")
    page.locator("#breakdown").get_by_role("link", name="src/", exact=True).click()
    for again in (lambda: None, page.reload):
        again()
        expect(page.locator("h1")).to_have_text("src/")
        assert tile_lines(page) == kinds_of(src)
        assert HOSTILE in names(page, "queue") and "top.ts" not in names(page, "queue")
    page.go_back()
    expect(page.locator("h1")).to_have_text("project")
    page.locator("#map").get_by_role("link", name="lib/").click()
    assert sorted(names(page, "breakdown")) == ["lib/Zebra.py", "lib/apple.py"]
    expect(page.locator("#queue")).to_contain_text("Nothing to review")


def test_the_files_of_the_top_folder_have_a_row(page, show):
    lines = show("audit")["summary"]["lines"]
    inferred = page.locator("#breakdown td[data-title=Inferred]").all_inner_texts()
    assert sum(map(to_number, inferred)) == lines["inferred"]
    page.get_by_role("link", name="(files in the top folder)").click()
    assert names(page, "queue") == ["top.ts"]


def test_each_repository_has_its_estimate_and_commit(page, show):
    project, other, _ = show("fleet")["changes"]
    expect(page.get_by_role("alert")).to_contain_text("absent")
    expect(page.locator("#repositories tr", has_text="absent").locator(".number")).to_have_text(
        ["\N{EN DASH}"] * 7
    )
    assert f"project/{HOSTILE}" in names(page, "queue")
    for change in (project, other):
        page.locator("#repositories").get_by_role("link", name=change["repository"]).click()
        expect(page.locator("header")).to_contain_text(change["commit"])
        assert tile_lines(page) == kinds_of(change["summary"]["lines"])
        estimate = float(page.locator("#estimate .figure").inner_text().rstrip("%"))
        assert estimate == pytest.approx(100 * change["summary"]["estimate"]["share"], abs=0.51)
        page.go_back()


def test_an_address_that_names_nothing_says_so(page, show):
    for address in ("directory=gone", "file=gone", "repository=gone&queue-sort=x&queue-rows=x"):
        show("audit", address)
        expect(page.get_by_role("alert")).to_contain_text("gone")
        assert "top.ts" in names(page, "queue")


def test_exactly_what_is_flagged_is_shaded_and_text_stays_text(page, show):
    (change,) = show("audit")["changes"]
    page.locator("#views").get_by_role("button", name="Files").click()
    statuses = {"inferred": "undeclared", "declared": "declared", "ignored": "ignored"}
    for path in ("old.py", "src/Declared.java", "src/port.rs", HOSTILE):
        page.locator("#breakdown a", has_text=path).click()
        for kind, status in statuses.items():
            assert shaded(page, kind) == lines_of(change, path, status), (path, kind)
        page.keyboard.press("Escape")
    page.go_back()
    page.reload()
    expect(page.locator("#code .line").last).to_have_text(f"# {SCRIPT}\\u202e")
    assert page.locator("img").count() == 0


def test_each_line_shows_its_origin(page, show):
    groups = show("audit", "file=src/Declared.java")["changes"][0]["groups"]
    origin = next(own["origin"] for own in groups if own["path"] == "src/Declared.java")
    margins = page.locator("#code .block.declared .origin").all_text_contents()
    assert set(margins) == {f"2025-01-05 · {origin['commit'][:12]} · claude"}


def test_the_trend_and_the_agents_are_those_of_the_selection(page, show):
    declared = show("audit")["summary"]["lines"]["declared"]
    expect(page.locator("#agents li")).to_have_text([f"claude{declared} · 100%"])
    expect(page.locator("#trend")).to_contain_text("more lines")
    for directory, months in (("lib", ["2019-03"]), ("src", ["2025-01", "2025-03", "2025-04"])):
        show("audit", f"directory={directory}")
        expect(page.locator("h1")).to_have_text(f"{directory}/")
        bars = page.locator("#trend g title").all_text_contents()
        assert [bar[:7] for bar in bars if re.search(" [1-9]", bar)] == months
        assert page.locator("#agents").is_visible() == (directory == "src")


def test_the_queue_opens_the_finding_that_it_quotes(page, show):
    show("audit")
    for row in page.locator("#queue tbody tr", has=page.locator(".prose .hint")).all():
        quotation = row.locator(".prose .hint").inner_text()
        row.locator("a").click()
        expect(page.locator(".note.current")).to_contain_text(quotation)
        expect(page.locator(".note.current")).to_be_in_viewport()
        page.keyboard.press("Escape")
        expect(row.locator("a")).to_be_focused()
    assert quotation


def test_a_scattered_finding_is_introduced_at_its_longest_run(page, repo, tmp_path):
    head, body = AI_PYTHON.split("\n", 1)
    repo.commit({"a.py": AI_PYTHON})
    repo.commit({"a.py": f"{head}\n{HUMAN_PYTHON}{body}"}, DECLARING)
    assert repo.codeaudit("audit", f"--output=html={tmp_path / 'page.html'}").returncode == 0
    page.goto(f"{(tmp_path / 'page.html').as_uri()}#file=a.py")
    below = page.locator("#code .note + .block")
    expect(below.first).to_be_attached()
    assert below.count() == page.locator("#code .note + .block.inferred").count()
    assert 1 in shaded(page, "inferred")
    assert below.first.locator(".line").first.get_attribute("data-number") != "1"


def test_a_file_steps_through_its_findings_by_keyboard(page, show):
    show("large")
    link = page.locator("#queue tbody a").first
    findings = to_number(page.locator("#queue td[data-title=Findings]").first.inner_text())
    link.press("Enter")
    expect(page.locator("#code")).to_be_focused()
    page.locator("#marks button").first.press("Enter")
    page.keyboard.press("n")
    page.locator("#next").press("Enter")
    expect(page.locator("#next")).to_be_focused()
    page.keyboard.press("p")
    page.reload()
    expect(page.locator("#position")).to_contain_text("2 of ")
    expect(page.locator(".note.current")).to_be_in_viewport()
    assert page.locator("#marks .swatch.inferred").count() == findings
    page.go_back()
    expect(page.locator("#source")).to_be_hidden()
    assert page.evaluate("document.activeElement.closest('main') !== null")


def test_focus_survives_sorting_growing_and_narrowing(page, show):
    show("large")
    page.locator("#queue .more").press("Enter")
    expect(page.locator("#queue tbody a").nth(8)).to_be_focused()
    heading = page.locator("#queue th").get_by_role("button", name="Findings")
    heading.press("Enter")
    expect(heading).to_be_focused()
    assert len(names(page, "queue")) == 108
    page.locator("#breakdown tbody a").first.press("Enter")
    expect(page.locator("#breakdown h2")).to_be_focused()


def test_filtering_keeps_the_sort_and_ignores_spaces_and_case(page, show):
    show("audit", "view=files")
    page.locator("#breakdown th").get_by_role("button", name="Name").click()
    page.locator("#filter").press_sequentially(" LIB/ ")
    for again in (lambda: None, page.reload):
        again()
        expect(page.locator("#filter")).to_have_value(" LIB/ ")
        assert names(page, "breakdown") == ["lib/apple.py", "lib/Zebra.py"]


def test_owners_are_never_ranked(page, show):
    show("audit", "view=owners&breakdown-sort=-inferred")
    assert names(page, "breakdown") == ["@Base", "@core"]
    expect(page.locator("#breakdown th button")).to_have_text(["Name"])


def test_a_history_lists_its_commits_and_opens_each_one_s_own_code(page, show):
    changes = show("history")["changes"]
    expect(page.locator("h1")).to_have_text("project")
    assert names(page, "commits")[-3:] == [f"Add {MARKUP}", "change", "start"]
    row = page.locator("#commits tr", has_text=MARKUP)
    expect(row).to_contain_text(re.compile("Likely AI.*2025-02-05"))
    row.locator("a").click()
    page.locator("#map a", has_text="top.ts").click()
    expect(page.locator("#code h3")).to_have_text([re.compile(changes[-3]["commit"])])
    assert shaded(page, "inferred") == lines_of(changes[-3], "top.ts", "undeclared") != set()


@pytest.mark.parametrize("name", ["history", "scan"])
def test_every_file_of_a_change_that_is_a_link_shows_code(page, show, name):
    show(name, "view=files")
    links = page.locator("#breakdown tbody a, #queue tbody a").all()
    assert links
    for link in links:
        link.click()
        expect(page.locator("#code .line").first).to_be_attached()
        page.keyboard.press("Escape")


def test_a_scan_lists_its_commits_and_shows_findings_whole(page, show):
    (change,) = show("scan")["changes"]
    commits = page.locator("#commits tbody tr")
    expect(commits).to_contain_text(
        [re.compile("Try again.*Has findings.*2025-06-05"), "odd", "Port it"]
    )
    page.locator("#queue a").first.click()
    path = page.locator("#source-title").inner_text()
    assert shaded(page, "inferred") == lines_of(change, path, "undeclared") != set()


def test_a_page_without_source_still_lists_its_findings(page, show):
    show("no source")
    page.locator("#queue a", has_text="top.ts").click()
    expect(page.locator("#code .note").first).to_contain_text("Likely AI-written")
    assert page.locator("#code .line").count() == 0
    (said,) = page.locator("#code li").all_inner_texts()
    assert re.fullmatch(r"(About|At most) 1 in [\d,]+ human changes scores this high\.", said)


def test_a_page_without_source_is_small(reports):
    assert reports("no source")[0].stat().st_size < 100_000
    assert reports("large")[0].stat().st_size < 1_000_000


def test_agents_and_arrival_add_up_in_every_directory(page, show):
    show("large")
    for _ in range(2):
        lines = tile_lines(page)
        agents, ways = (page.locator(f"#{own} .number") for own in ("agents", "arrival"))
        assert sum(map(to_number, agents.all_inner_texts())) == lines["declared"]
        assert sum(map(to_number, ways.all_inner_texts())) == lines["declared"] + lines["inferred"]
        page.locator("#breakdown tbody a").first.click()


CLIPPED = """() => [...document.querySelectorAll("main td, main p, main .number, main svg text")]
  .filter((node) => {
    const { left, right } = node.getBoundingClientRect();
    return left < 0 || right > innerWidth || (node.scrollWidth > node.clientWidth + 1 && !node.x);
  }).map((node) => node.textContent)"""


@pytest.mark.parametrize("name", ["large", "fleet", "history"])
def test_nothing_is_clipped_on_a_phone(page, show, name):
    page.set_viewport_size({"width": 390, "height": 800})
    show(name)
    assert page.evaluate(CLIPPED) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize(
    ("name", "address", "scheme", "width"),
    [
        ("fleet", "", "light", 1280),
        ("history", "", "dark", 390),
        ("audit", "file=top.ts", "dark", 1280),
        ("audit", "file=src/port.rs", "light", 390),
    ],
)
def test_axe_finds_no_barrier(page, show, name, address, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    show(name, address)
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def test_it_prints_the_whole_queue_on_a4_from_dark_mode(page, show):
    page.emulate_media(color_scheme="dark")
    show("large", "directory=api&only=files")
    shown = len(names(page, "queue"))
    document = pypdfium2.PdfDocument(page.pdf(format="A4", print_background=False))
    text = "".join(sheet.get_textpage().get_text_range() for sheet in document)
    assert len(names(page, "queue")) == shown
    page.locator("#queue .more").click()
    queue = names(page, "queue")
    assert len(queue) > shown and all(path.rpartition("/")[2] in text for path in queue)

    pixels = document[0].render().to_numpy()[:, :, 2::-1].astype(int)
    assert (pixels.max(axis=2) < 80).any(), "the text is dark"
    assert (pixels[:, :, 0] - pixels[:, :, 2] > 60).mean() > 0.05, "the map has its colour"
    assert (pixels[:, -30:] == 255).all(), "nothing reaches into the margin"

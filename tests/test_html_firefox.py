"""The HTML report in Firefox, by WebDriver BiDi: Playwright drives only a build of its own."""

import base64
import json
import shutil
import subprocess

import pypdfium2
import pytest
from websockets.sync.client import connect

from benchmarks.large_page import made_up_report
from codeaudit.report import render
from tests.support import needs

ENTER, ESCAPE = "\ue007", "\ue00c"
OFFLINE = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'
# This waits for the script's first value that is not false or empty.
POLL = """new Promise((resolve) => {{
  const $ = (selector) => document.querySelector(selector);
  const poll = () => {{ const value = {}; value ? resolve(String(value)) : setTimeout(poll, 20); }};
  poll();
}})"""


class Tab:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (reply := json.loads(self.socket.recv(timeout=60)))["type"] == "event":
            self.errors += [reply["params"]] * (reply["params"]["level"] == "error")
        assert reply["type"] == "success", reply
        return reply["result"]

    def browse(self, command, **parameters):
        return self.call(f"browsingContext.{command}", context=self.context, **parameters)

    def wait_for(self, script):
        target, expression = {"context": self.context}, POLL.format(script)
        reply = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return reply["result"]["value"]

    def press(self, key, on=None):
        if on:
            self.wait_for(f"$('{on}') && ($('{on}').focus(), true)")
        strokes = [{"type": motion, "value": key} for motion in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.call("input.performActions", context=self.context, actions=[keyboard])


@pytest.fixture
def tab(tmp_path):
    firefox = shutil.which("firefox-esr") or needs("firefox")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(OFFLINE)
    command = [firefox, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


def test_the_page_works_in_firefox(tab, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(render(made_up_report(26_000, 400, with_source=True), "html"), "utf-8")
    assert "application/gzip" in file.read_text("utf-8")
    tab.browse("navigate", url=file.as_uri(), wait="complete")
    tab.press(ENTER, on="#queue tbody a")
    quotation = tab.wait_for("$('#queue .prose .hint').textContent")
    assert quotation in tab.wait_for("$('.note.current')?.textContent")
    before = tab.wait_for("$('#position').textContent")
    tab.press("n")
    assert tab.wait_for("$('#position').textContent") != before
    assert 0 < float(tab.wait_for("$('.note.current').getBoundingClientRect().top")) < 300
    tab.press(ESCAPE)
    tab.wait_for("!$('#source').open && document.activeElement === $('#queue tbody a')")

    directory = tab.wait_for("$('#breakdown tbody a').textContent")
    tab.press(ENTER, on="#breakdown tbody a")
    tab.browse("reload", wait="complete")
    assert tab.wait_for("$('#tiles .tile') && $('h1').textContent") == directory
    tab.browse("traverseHistory", delta=-1)
    tab.wait_for("$('h1').textContent === 'made-up'")

    sheets = pypdfium2.PdfDocument(base64.b64decode(tab.browse("print")["data"]))
    printed = "".join(sheet.get_textpage().get_text_range() for sheet in sheets)
    tab.press(ENTER, on="#queue .more")
    last = tab.wait_for("$('#queue tbody tr:last-child a').textContent")
    assert last.rpartition("/")[2] in printed
    assert not tab.errors

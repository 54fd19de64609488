import os

import pytest
from hypothesis import settings

from codeaudit.provenance.agents import BUILT_IN
from tests.support import BIN, SMALL_MODEL, Repo

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_configure(config):
    config.addinivalue_line("markers", "bundled_model: score with the model that users get")


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    """No test sees the developer's git config or cache, or a CI runner's variables."""
    home = tmp_path_factory.mktemp("home")
    config = home / "gitconfig"
    config.write_text("[user]\nname = Test\nemail = test@example.com\n")
    for name in list(os.environ):
        if name.startswith(
            ("GIT_", "GITHUB_", "CODEAUDIT_", "PRE_COMMIT", "GL_", "INPUT_", "CI")
        ) or name.endswith("_COLOR"):
            monkeypatch.delenv(name)
    # An agent may be running the tests, and the hooks would then declare it.
    for name in ("AI_AGENT", *(name for row in BUILT_IN for name in row.variables)):
        monkeypatch.delenv(name, raising=False)
    # Otherwise each of the many commands that the tests start compiles all its imports anew.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("CODEAUDIT_CACHE_DIR", str(home / "cache"))
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1767225600")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(autouse=True)
def small_model(request, isolated_environment, monkeypatch):
    """A model that never changes stands in for the bundled one, so a retrain breaks no test."""
    if not request.node.get_closest_marker("bundled_model"):
        monkeypatch.setenv("CODEAUDIT_MODEL", str(SMALL_MODEL))


@pytest.fixture
def repo(tmp_path):
    """A repository on `main`, with one commit that holds no code."""
    repo = Repo.create(tmp_path / "project")
    repo.commit({"README.md": "A project.\n"}, "start")
    return repo


@pytest.fixture
def server(repo, tmp_path):
    """A bare repository that is the `origin` of `repo`."""
    server = Repo.create(tmp_path / "server.git", "--bare")
    repo.git("remote", "add", "origin", server.path)
    repo.git("push", "-q", "-u", "origin", "main")
    return server

"""The repositories from which the stored results came. Their commit ids never change."""

from tests.support import DECLARING, RELEASED, SMALL_MODEL, Repo, sample

SAMPLES = {
    "go": sample("assistant.go"),
    "java": sample("Assistant.java"),
    "js": sample("assistant.js"),
    "py": sample("assistant.py"),
    "rs": sample("assistant.rs"),
    "ts": sample("assistant.ts"),
}
TERSE = (RELEASED / "terse.py.txt").read_text("utf-8")

_PERSON = "Test <test@example.com>"
_MAY_2020, _JANUARY_2025, _DAY = 1_590_000_000, 1_736_000_000, 86_400


def commit(files, message="change", author=_PERSON):
    return files, message, author


def build(path, commits, start=_JANUARY_2025, step=20 * _DAY):
    """Add commits with fixed dates to `main`, in a repository that is created if it is missing."""
    stream, is_new = b"", not path.exists()
    repo = Repo.create(path) if is_new else Repo(path)
    for number, (files, message, author) in enumerate(commits):
        stamp = f"{author} {start + number * step} +0000"
        stream += f"commit refs/heads/main\nauthor {stamp}\ncommitter {stamp}\n".encode()
        stream += _data(message)
        if number == 0 and not is_new:
            stream += b"from refs/heads/main^0\n"
        for name, content in files.items():
            stream += f"M 100644 inline {name}\n".encode() + _data(content)
    repo.git("fast-import", "--quiet", stdin=stream.decode(errors="surrogateescape"))
    repo.git("reset", "-q", "--hard")
    return repo


def _data(content):
    raw = content if isinstance(content, bytes) else content.encode()
    return b"data %d\n%b\n" % (len(raw), raw)


def project(parent):
    """Undeclared, declared, ignored, clear and skipped files, added over four months."""
    ignored = "// codeaudit: ignore - ported by hand\n" + SAMPLES["rs"]
    return build(
        parent / "project",
        [
            commit({"README.md": "A project.\n", "CODEOWNERS": "src/ @core\nweb/ @web\n"}, "start"),
            commit({"tools/tides.py": TERSE, "src/port.rs": ignored}, "Read tide tables"),
            commit({"src/Service.java": SAMPLES["java"]}, DECLARING),
            commit({"src/auth/login.py": SAMPLES["py"], "vendor/lib.js": SAMPLES["js"]}, "Log in"),
            commit({"web/app.test.ts": SAMPLES["ts"], "notes.txt": "To do.\n"}, "Test the app"),
            commit({"src/version.py": "VERSION = 1\n"}, "Name the version"),
        ],
    )


def changes_of_every_size(parent):
    """One repository for each way in which the scores of groups pool into that of a change."""
    tides = {f"tides{n}.py": TERSE.replace("tab", f"tab{n}") for n in range(60)}
    assistants = {f"a.{suffix}": text for suffix, text in SAMPLES.items()}

    def first(count):
        return dict(list(tides.items())[:count])

    changes = {
        **{suffix: {f"a.{suffix}": text} for suffix, text in SAMPLES.items()},
        "short": {"a.py": "".join(TERSE.splitlines(keepends=True)[:19])},
        "terse": first(1),
        "terse-5": first(5),
        "terse-60": first(60),
        "mixed-file": {"a.py": TERSE + SAMPLES["py"]},
        "all-samples": assistants,
        "one-among-60": tides | {"a.py": SAMPLES["py"]},
    }
    return {name: build(parent / name, [commit(files)]) for name, files in changes.items()}


def house_style(parent):
    """A history from 2020 that resembles AI code, and then one more such commit from 2025."""
    commits = [commit({f"m{n}.py": f"{SAMPLES['py']}\nnumber = {n}\n"}) for n in range(111)]
    build(parent / "house", commits[:-1], start=_MAY_2020, step=_DAY)
    return build(parent / "house", commits[-1:])


def configured(parent):
    """The stored config, and commits on which each of its keys has an effect."""
    rules = {
        ".codeaudit.toml": (RELEASED / "codeaudit.toml").read_text("utf-8"),
        "tools/model.npz": SMALL_MODEL.read_bytes(),
    }
    return build(
        parent / "configured",
        [
            commit(rules, "start"),
            commit({"migrations/one.py": TERSE, "big_fixture.py": "ROWS = []\n"}),
            commit({"billing/Invoice.java": SAMPLES["java"]}),
            commit({"src/charge.py": "import stripe\n" + SAMPLES["py"]}, "x\n\nHouse-Hint: yes"),
            commit({"src/crypto/keys.go": SAMPLES["go"]}, author="Bot <bot@example.com>"),
            commit({"src/a.rs": SAMPLES["rs"]}, author="Test (house) <test@example.com>"),
            commit({"src/b.ts": SAMPLES["ts"]}, "x\n\nHouse-Run: 7"),
            commit({"src/c.js": SAMPLES["js"]}, "x\n\nWritten by the house bot."),
            commit({"src/d.py": "D = 1\n"}, "x\n\nAssisted-by: HouseBot 2"),
            commit({"src/e.py": "E = 1\n"}, "x\n\nAssisted-by: Hobbes"),
        ],
    )

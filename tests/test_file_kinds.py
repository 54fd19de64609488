"""Which language a file is in, and whether it is the project's own source."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.core.changes import SkipReason
from codeaudit.diffs.attributes import marks
from codeaudit.languages.registry import language_of
from codeaudit.languages.skips import looks_generated, reason_by_path
from tests.languages import SAMPLES, languages, model_for, skipped
from tests.support import AI_PYTHON, DECLARING, Repo, scored_lines

GATE = ("HEAD", "--fail-on=undeclared")
APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X        \0\2" + bytes(200)
TRANSLATIONS = '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS>\n' + "<source>a</source>\n" * 30


def video(packets):
    draw = random.Random(0)
    table = b"G@\0\x10".ljust(188, b"\xff")
    return table + b"".join(b"GA\0\x10" + draw.randbytes(184) for _ in range(packets))


@pytest.fixture
def every_language(tmp_path, monkeypatch, small_model):
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path)))


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("a.h", "/* class A: see std::map */\nint f(void);\n", "c"),
        ("a.h", "namespace a {\nint f();\n}\n", "cpp"),
        ("a.h", "#include <vector>\n", "cpp"),
        ("a.h", "#import <A/A.h>\n@interface A : NSObject\n@end\n", None),
        ("a.h", "#if 0\n@interface A\n#endif\nint f(void);\n", "c"),
        ("a.h", "/*\n@interface A\n*/\nint f(void);\n", "c"),
        ("a.rs", "// A filter.\n#pragma version(1)\n", None),
        ("a.rs", "/* /* */\n#pragma */\nfn f() {}\n", "rust"),
        ("build.gradle.kts", "", "kotlin"),
        ("lib/Rakefile", "", "ruby"),
        ("a", "#!/bin/sh\n", "shell"),
        ("a.cgi", "#!/usr/bin/ruby2.7 -w\n", "ruby"),
        ("a", "#!/usr/bin/env php\n", "php"),
        ("a", "#!/usr/bin/env bun\n", "typescript"),
        ("a", "#!/usr/bin/env -S deno run --allow-read\n", "typescript"),
        ("a", "#!/usr/bin/env -S npx tsx\n", "typescript"),
        ("a", "#!/usr/bin/env ts-node\n", "typescript"),
        ("a", "#!/usr/bin/env node\n", "javascript"),
        ("a", "#!/usr/bin/fish\n", None),
        ("a", "#!/usr/bin/tclsh\n", None),
    ],
)
def test_the_language_of_a_file(path, text, language):
    assert language_of(path, text) == language


def test_scripts_are_found_by_their_shebang(repo, every_language):
    python = "#!/usr/bin/env python3\n" + AI_PYTHON
    files = {"a.cgi": python, "b.v2": SAMPLES["sh"].encode("utf-16"), "run.txt": python}
    repo.write(files | {"c.odd": AI_PYTHON, "vendor/d.odd": "", "notes.txt": python})
    (repo.path / "run.txt").chmod(0o755)
    for change in (repo.scan(), repo.scan(repo.commit()), repo.changes("audit")[0]):
        assert languages(change) == {"a.cgi": "python", "b.v2": "shell", "run.txt": "python"}
        assert set(skipped(change).values()) == {"unsupported"}


def test_files_that_only_share_a_suffix_pass_a_gate(repo, every_language):
    files = {
        "short.ts": video(50),
        "long.ts": video(25_000),
        "camera.MTS": b"\x0f\xa1\x01\x9c" + video(50),
        "de.ts": TRANSLATIONS + "</TS>\n",
        "._a.py": APPLE_DOUBLE,
    }
    repo.commit(files)
    code, change = repo.gate(*GATE)
    assert (code, skipped(change)) == (0, dict.fromkeys(files, "unsupported"))


def test_source_cannot_dress_up_as_such_a_file(repo, every_language):
    script = SAMPLES["ts"].encode()
    files = {
        "._plain.py": AI_PYTHON,
        "._magic.py": APPLE_DOUBLE + AI_PYTHON.encode(),
        "after.ts": video(3) + b"\n" + script,
        "comment.ts": b"/*  " + video(30).replace(b"*/", b"") + b"*/" + script.replace(b"\n", b""),
        "large.ts": b"/*" + video(25_000) + b"*/\n" + script,
        "xml.ts": b'<?xml version="1.0"?>\n' + script,
    }
    repo.commit(files)
    code, change = repo.gate(*GATE)
    assert code == 1
    rejected = {violation["path"] for violation in change["violations"]}
    assert rejected | set(languages(change)) == set(files)


def test_a_language_that_the_model_lacks_never_fails_a_gate(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path, ["python"])))
    files = {
        "a.c": SAMPLES["c"],
        "binary.cs": bytes(range(256)) * 10,
        "large.cpp": "int a;\n" * 600_000,
        "large.h": "int a;\n" * 600_000,
        "line.java": "a" * 300_000,
        "installer": b"#!/bin/sh\n" + bytes(range(256)) * 10,
    }
    repo.commit(files)
    code, change = repo.gate(*GATE)
    assert (code, skipped(change)) == (0, dict.fromkeys(files, "unsupported"))
    assert repo.codeaudit("audit", "--fail-on=undeclared").returncode == 0


COMPONENTS = {
    "a.vue": '<template>\n</template>\n<script setup\n generic="T extends A<B>">\n@</script>\n',
    "a.svelte": '<h1>a</h1>\n\n<script lang="ts">\n@</script>\n<style>\np {}\n</style>\n',
    "a.astro": "---\n@---\n<h1>a</h1>\n",
    "b.astro": '<script src="a.js" />\n<h1>\n---\n</h1>\n<script>\n@</script>\n',
}


def test_a_component_s_script_is_scored_at_its_own_lines(repo):
    script = SAMPLES["ts"]
    files = {path: frame.replace("@", script) for path, frame in COMPONENTS.items()}
    copies = {f"copy/{p}": text.replace("\n", "\r\n").encode("utf-16") for p, text in files.items()}
    change = repo.scan(repo.commit(files | copies | {"a.ts": script}))

    def scores(path):
        return [group["score"] for group in change["groups"] if group["path"] == path]

    for path, frame in COMPONENTS.items():
        above = frame.partition("@")[0].count("\n")
        expected = {line + above for line in scored_lines(change, "a.ts")}
        assert scored_lines(change, path) == scored_lines(change, f"copy/{path}") == expected
        assert scores(path) == scores(f"copy/{path}") == pytest.approx(scores("a.ts"), abs=0.01)


def test_a_declared_component_stays_declared_when_its_markup_changes(repo):
    text = COMPONENTS["a.vue"].replace("@", SAMPLES["ts"])
    repo.commit({"a.vue": text}, DECLARING)
    assert not repo.scan(repo.commit({"a.vue": "<!-- a -->\n" * 20 + text}))["groups"]
    for change in (repo.scan("HEAD~2.."), repo.changes("audit")[0]):
        assert {group["status"] for group in change["groups"]} == {"declared"}


PATHS = {
    SkipReason.VENDORED: "Pods/A/a.swift ios/Pods/a.h Carthage/Checkouts/a.swift Godeps/a.go "
    "deps/a.c lib/extern/a.cpp External/a.cs vendors/a.js env/a.py a/testdata/a.go gradlew "
    "js/jquery-3.7.1.js .mvn/wrapper/A.java external/src/main/java/A.java",
    SkipReason.GENERATED: "A.Designer.cs A.g.cs a.pb.h a.pb.cc a.pb.swift moc_a.cpp y.tab.c "
    "sqlite3.c a_pb.rb db/schema.rb .pnp.cjs",
    None: "pods/a.go app/deps/a.py src/env/a.ts src/main/kotlin/a/external/A.kt Designer.cs "
    "jquery-helpers.js a/schema.rb mock.cpp",
}


@pytest.mark.parametrize("reason", PATHS)
def test_vendored_and_generated_paths(reason):
    assert [path for path in PATHS[reason].split() if reason_by_path(path) != reason] == []


@pytest.mark.parametrize(
    ("language", "header", "is_generated"),
    [
        ("c", "/* A Bison parser, made by GNU Bison 3.8.  */", True),
        ("c", '#line 2 "a.c"\n/* A lexical scanner generated by flex */', True),
        ("c", "/*\n** This file is an amalgamation of the sources.\n*/", True),
        ("cpp", "/****\n** Meta object code from reading C++ file 'a.h'\n*/", True),
        ("csharp", "// <auto-generated />", True),
        ("php", "<?php\n# Generated by the protocol buffer compiler.  DO NOT EDIT!", True),
        ("shell", "#! /bin/sh\n# Generated by GNU Autoconf 2.71.", True),
        ("java", "/*\n * This file is generated by jOOQ.\n */", True),
        ("java", "/* The following code was generated by JFlex 1.7 */", True),
        ("java", "// This is a generated file. Not intended for manual editing.", True),
        ("javascript", "/* parser generated by jison 0.4 */", True),
        ("javascript", "// Generated by PEG.js 0.10.", True),
        ("python", "# Generated by Haxe 4.3", True),
        ("go", "// Code generated by sqlc. DO NOT EDIT.\n// source: a.sql\npackage gemini", True),
        ("go", "// Copyright Acme AI\n// Code generated from claude.proto. DO NOT EDIT.", True),
        ("go", "// Code generated by Claude. DO NOT EDIT.", False),
        ("go", "// AI-generated code. DO NOT EDIT.", False),
        ("c", 'puts("A Bison parser, made by GNU Bison");', False),
    ],
)
def test_generated_headers(language, header, is_generated):
    assert looks_generated(language, f"{header}\nx = 1\n") == is_generated


PATTERNS = st.sampled_from(
    [
        *("api", "api/", "api/*", "api/**", "/api/*.py", "**/api/*", "src/**/n.py", "*.py", "*"),
        *(
            '"a b.py"',
            r'"\303\251.py"',
            "a[[:space:]]b.py",
            "[^n].py",
            r"\[x].py",
            "[z-a]",
            "!n.py",
        ),
        "[attr]made",
    ]
)
SETTINGS = st.sampled_from(
    [f"{sign}{name}" for sign in ("", "-", "!") for name in ("linguist-generated", "made")]
)
RULES = st.lists(st.tuples(PATTERNS, SETTINGS, SETTINGS).map(" ".join), max_size=6).map("\n".join)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Repo.create(tmp_path_factory.mktemp("attributes") / "project")


@given(RULES, RULES)
def test_attributes_are_read_as_git_reads_them(scratch, top, inner):
    top = f"[attr]made linguist-generated\n{top}"
    files = {".gitattributes": top.encode(), "src/.gitattributes": inner.encode()}
    scratch.write(files)
    names = ("n.py", "a b.py", "é.py", "[x].py", "api")
    paths = [f"{at}{name}" for at in ("", "api/", "src/api/", "src/api/v/") for name in names]
    answers = scratch.git("check-attr", "-z", "linguist-generated", *paths).split("\0")[2::3]
    expected = [{"set": True, "unset": False}.get(answer) for answer in answers]
    assert [marks(path, files).get(SkipReason.GENERATED) for path in paths] == expected


SCALA = "".join(f"val a{number} = {number}\n" for number in range(200))


@pytest.mark.parametrize("command", ["scan", "history", "audit"])
def test_the_first_sentence_names_a_language_that_is_not_scored(repo, command):
    others = {"vendor/b.lua": SCALA, "a.md": SCALA * 3, "logo.png": b"\0"}
    repo.commit({"a.scala": SCALA, "a.cs": "class A {}\n", "a.py": "x = 1\n" * 20} | others)
    for form in ("terminal", "markdown"):
        output = repo.codeaudit(command, "--format", form).stdout
        text = " ".join(output.replace("\\#&#8203;", "#").split()).removeprefix("### codeaudit **")
        sentence = "Most of this code is in Scala, C#, which are not scored (201 of 221 lines)."
        assert text.startswith(sentence)
        assert ("a.scala" in text, "logo.png" in text) == (True, False)
        assert f"not source code: {2 if command == 'scan' else 3} files" in text
    assert skipped(repo.changes(command)[0])["logo.png"] == "unsupported"


def test_a_small_edit_to_a_large_unscored_file_is_not_most_of_a_change(repo):
    repo.commit({"a.scala": SCALA})
    repo.commit({"a.scala": SCALA + "val b = 1\n", "a.py": "x = 1\n" * 20})
    assert repo.codeaudit("scan", "HEAD").stdout.startswith("No signal")


def test_a_baseline_accepts_old_code_in_a_language_that_is_new(repo, tmp_path, monkeypatch):
    baseline = tmp_path / "accepted.json"
    gate = ("audit", "--fail-on=undeclared")
    repo.commit({"A.java": SAMPLES["java"], "binary.c": bytes(range(256)) * 10})
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path, ["python"])))
    assert repo.codeaudit(*gate, "--save-baseline", baseline).returncode == 0
    monkeypatch.setenv("CODEAUDIT_MODEL", str(model_for(tmp_path)))
    repo.commit({"A.java": SAMPLES["java"] + "// An edit.\n"})
    assert repo.codeaudit(*gate).returncode == 1
    assert repo.codeaudit(*gate, "--baseline", baseline).returncode == 0

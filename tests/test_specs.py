"""Each language's spec agrees with its grammar, and with how its projects are laid out."""

import re

import pytest

from codeaudit.languages.grammar import load_grammar
from codeaudit.languages.imports import dotted, read_imports
from codeaudit.languages.registry import FAMILIES, LANGUAGES, is_test_path

NAMED_LIKE_PROSE = re.compile(r"comment|string|(?:^|_)(?:str|text)(?:_|$)|(?:here|now)doc")


def node_types(language):
    grammar = load_grammar(language).parser.language
    kinds = filter(grammar.node_kind_is_named, range(grammar.node_kind_count))
    return {grammar.node_kind_for_id(kind) for kind in kinds if grammar.node_kind_is_visible(kind)}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_comment_and_string_node_is_classified(language):
    spec = LANGUAGES[language]
    classified = f"{spec.comments} {spec.strings} {spec.markup} {spec.lookalikes}".split()
    assert set(filter(NAMED_LIKE_PROSE.search, node_types(language))) <= set(classified)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_spec_names_only_nodes_that_exist(family):
    specs = [spec for spec in LANGUAGES.values() if spec.family == family]
    known = set().union(*(node_types(spec.name) for spec in specs))
    fields = ("comments", "strings", "lookalikes", "docstring_parents", "containers", "functions")
    named = {name for spec in specs for field in fields for name in getattr(spec, field).split()}
    assert named <= known


def test_families_keep_the_numbers_that_stored_models_know():
    released = ("python", "java", "typescript", "go", "rust")
    assert FAMILIES[: len(released)] == released
    assert all(FAMILIES[spec.family_index] == spec.family for spec in LANGUAGES.values())


def test_no_two_languages_share_a_suffix():
    suffixes = [suffix for spec in LANGUAGES.values() for suffix in spec.suffixes]
    assert len(suffixes) == len(set(suffixes))


@pytest.mark.parametrize(
    ("language", "source", "module"),
    [
        ("python", "from django import db\n", "django.db"),
        ("java", "import java.io.ObjectInputStream;\n", "ObjectInputStream"),
        ("go", 'import (\n\t"fmt"\n\t"os/exec"\n)\n', "os/exec"),
        ("rust", "use std::process::{Command, Stdio};\n", "std::process"),
        ("typescript", "import {\n  exec,\n} from 'node:child_process'\n", "child_process"),
        ("javascript", 'const db = require("pg")\n', "pg"),
        ("c", "#  include <openssl/evp.h>\n", "openssl"),
        ("cpp", '#include "sqlite3.h"\n', "sqlite3"),
        ("csharp", "global using static System.Data.SqlClient;\n", "SqlClient"),
        ("kotlin", "import javax.crypto.Cipher as C\n", "crypto"),
        ("swift", "@testable import CryptoKit\n", "CryptoKit"),
        ("php", "use Symfony\\Component\\Process\\Process;\n", "Component.Process"),
        ("ruby", "require 'open3'\n", "open3"),
        ("shell", '. "$HOME/secrets.sh"\n', "secrets"),
    ],
)
def test_imports_are_found_in_every_language(language, source, module):
    assert dotted(module) in " ".join(own.module for own in read_imports(language, source))
    assert not read_imports(language, f"x = 1  # {module}\n")


def test_test_paths():
    tests = "tests/a.rs a/conftest.py test_a.py a_test.go a.spec.ts spec/a.js src/ATest.java"
    tests += (
        " A.Tests/B.cs ATests/B.swift src/jvmTest/A.kt ATest.php spec/a.rb a_unittest.cc a.bats"
    )
    others = "latest/a.py contest.py spec/a.py src/Contest.java attest_a.go Latest.cs latest.c"
    assert list(filter(is_test_path, f"{tests} {others}".split())) == tests.split()

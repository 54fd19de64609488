"""The languages that have a spec, and which of them a file is written in."""

import importlib
import re
from pathlib import Path

from codeaudit.languages import specs
from codeaudit.languages.kinds import (
    NO_SOURCE_NAMES,
    NO_SOURCE_SUFFIXES,
    OTHER_LANGUAGE_BY_SUFFIX,
    is_apple_double,
)
from codeaudit.languages.specs import Language
from codeaudit.plumbing.files import module_names

_TEST_PATH = (
    r"(?:^|/)(?:(?:tests?|testing|testdata|__tests__|e2e)/|test_|tests\.)|_tests?\.|[._]spec\."
    r"|\.test\."
)


def _load_specs() -> list[Language]:
    names = module_names(Path(specs.__file__).parent)
    modules = (importlib.import_module(f"{specs.__name__}.{name}") for name in names)
    found = (value for module in modules for value in vars(module).values())
    return sorted((it for it in found if isinstance(it, Language)), key=lambda it: it.family_index)


LANGUAGES = {language.name: language for language in _load_specs()}
FAMILIES = tuple(dict.fromkeys(language.family for language in LANGUAGES.values()))

_BY_SUFFIX = {suffix: spec.name for spec in LANGUAGES.values() for suffix in spec.suffixes}
_BY_NAME = {name: spec.name for spec in LANGUAGES.values() for name in spec.file_names.split()}


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def is_notebook(path: str) -> bool:
    return suffix_of(path) == "ipynb"


def language_by_suffix(path: str) -> str | None:
    return _BY_SUFFIX.get(suffix_of(path)) or _BY_NAME.get(path.rpartition("/")[2])


def language_by_shebang(text: str) -> str | None:
    if not text.startswith("#!"):
        return None
    line = text[:200].partition("\n")[0]
    return next((name for name, spec in LANGUAGES.items() if matches(spec.shebang, line)), None)


def language_of(path: str, text: str) -> str | None:
    """A file's name says what it may be, and its text settles it."""
    if (name := language_by_suffix(path)) is None:
        return language_by_shebang(text)
    if is_apple_double(text):
        return None
    identify = LANGUAGES[name].shared_suffixes.get(suffix_of(path))
    return identify(text) if identify else name


def title_of(path: str, text: str) -> str | None:
    """The name of a file's programming language, whether or not that has a spec."""
    if language := language_of(path, text):
        return LANGUAGES[language].title
    return OTHER_LANGUAGE_BY_SUFFIX.get(suffix_of(path))


def is_no_source(path: str) -> bool:
    return suffix_of(path) in NO_SOURCE_SUFFIXES or matches(NO_SOURCE_NAMES, path)


def has_shared_suffix(path: str) -> bool:
    name = language_by_suffix(path)
    return bool(name and suffix_of(path) in LANGUAGES[name].shared_suffixes)


def is_test_path(path: str) -> bool:
    name = language_by_suffix(path)
    return matches(_TEST_PATH, path) or bool(name and matches(LANGUAGES[name].test_paths, path))


def matches(pattern: str, text: str, flags: int = 0) -> bool:
    """A pattern that a spec leaves empty matches nothing."""
    return bool(pattern and re.search(pattern, text, flags))

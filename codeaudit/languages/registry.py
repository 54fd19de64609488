"""The languages that have a spec, and which of them a file is written in."""

import importlib
import re
from pathlib import Path

from codeaudit.languages import specs
from codeaudit.languages.specs import Language

_TEST_PATH = (
    r"(?:^|/)(?:(?:tests?|testing|testdata|__tests__|e2e)/|test_|tests\.)|_tests?\.|[._]spec\."
    r"|\.test\."
)


def _load_specs() -> list[Language]:
    files = sorted(Path(specs.__file__).parent.iterdir())
    names = (file.stem for file in files if file.suffix == ".py" and file.stem[0].isalpha())
    modules = (importlib.import_module(f"{specs.__name__}.{name}") for name in names)
    found = (value for module in modules for value in vars(module).values())
    return sorted((it for it in found if isinstance(it, Language)), key=lambda it: it.family_index)


LANGUAGES = {language.name: language for language in _load_specs()}
FAMILIES = tuple(dict.fromkeys(language.family for language in LANGUAGES.values()))

_BY_SUFFIX = {suffix: spec.name for spec in LANGUAGES.values() for suffix in spec.suffixes}


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def is_notebook(path: str) -> bool:
    return suffix_of(path) == "ipynb"


def language_by_suffix(path: str) -> str | None:
    return _BY_SUFFIX.get(suffix_of(path))


def language_by_shebang(text: str) -> str | None:
    if not text.startswith("#!"):
        return None
    line = text[:200].partition("\n")[0]
    return next((name for name, spec in LANGUAGES.items() if matches(spec.shebang, line)), None)


def is_test_path(path: str) -> bool:
    name = language_by_suffix(path)
    return matches(_TEST_PATH, path) or bool(name and matches(LANGUAGES[name].test_paths, path))


def matches(pattern: str, text: str, flags: int = 0) -> bool:
    """A pattern that a spec leaves empty matches nothing."""
    return bool(pattern and re.search(pattern, text, flags))

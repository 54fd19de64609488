"""Real source in every language, drawn from folders and archives that the user names."""

import random
import zipfile
from pathlib import Path

from codeaudit.languages.registry import LANGUAGES, is_notebook, language_by_suffix
from codeaudit.languages.skips import looks_generated, reason_by_path
from codeaudit.plumbing.text import decode

_LARGEST_FILE = 300_000


def gather(sources, lines):
    """For each language found, the texts of files in random order, up to so many lines."""
    readers = {}
    for source in map(Path, sources):
        root = source if source.is_dir() else zipfile.Path(source)
        for file in _walk(root, ""):
            readers.setdefault(language_by_suffix(file.name), []).append(file)
    found = {}
    for language in filter(readers.get, LANGUAGES):
        files, total = random.Random(0).sample(readers[language], len(readers[language])), 0
        while files and total < lines:
            text = decode(files.pop().read_bytes())
            if 0 < len(text) < _LARGEST_FILE and not looks_generated(language, text):
                found.setdefault(language, []).append(text)
                total += text.count("\n")
    return found


def _walk(folder, prefix):
    for child in sorted(folder.iterdir(), key=lambda child: child.name):
        path = prefix + child.name
        if child.is_dir() and not reason_by_path(f"{path}/"):
            yield from _walk(child, f"{path}/")
        elif child.is_file() and language_by_suffix(path) and not is_notebook(path):
            yield child


def file_name(language, number):
    return f"d{number % 50}/m{number}.{LANGUAGES[language].suffixes[0]}"


def write_tree(tree, language, texts):
    for number, text in enumerate(texts):
        path = tree / file_name(language, number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return tree


def edit(texts, added):
    """A file of 400 lines or more, before and after it gained so many lines in its middle."""
    fitting = (t for t in texts if 400 + added < t.count("\n") < 1_000 + added)
    # Where no file is that long, as with shell scripts, several are joined.
    lines = next(fitting, "".join(texts)).splitlines(True)[: 1_000 + added]
    return "".join(lines[:200] + lines[200 + added :]), "".join(lines)

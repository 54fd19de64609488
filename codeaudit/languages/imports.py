"""What a file imports, in one spelling for every language."""

import re

from codeaudit.languages.registry import LANGUAGES

_WORD = re.compile(r"\w+")


def dotted(name: str) -> str:
    """`os/exec` and `os::exec` both become `.os.exec.`, so whole words match as substrings."""
    words = (word for word in _WORD.findall(name.lower()) if word != "import")
    return f".{'.'.join(words)}."


def list_imports(language: str, text: str) -> list[str]:
    statements = re.findall(LANGUAGES[language].imports, text, re.MULTILINE)
    return list(dict.fromkeys(map(dotted, statements)))

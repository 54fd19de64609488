"""What a file imports, in one spelling for every language."""

import re

_STATEMENT = re.compile(
    r"^[ \t]*(?:import \([^)]{0,5000}\)"  # Go
    r"|(?:pub )?use [\w:{},*\s]{1,2000};"  # Rust
    r"|from [\w.]+ import [\w, ]*"  # Python
    r"|import [\w.,* ]+(?:;|#|$)"  # Python and Java
    r"|import (?:[\w.]+ )?\"[^\"\n]+\")"  # Go
    r"|(?:from |import |require\(|import\()['\"][^'\"\n]{1,200}['\"]",  # JavaScript
    re.MULTILINE,
)
_WORD = re.compile(r"\w+")


def dotted(name: str) -> str:
    """`os/exec` and `os::exec` both become `.os.exec.`, so whole words match as substrings."""
    words = (word for word in _WORD.findall(name.lower()) if word != "import")
    return f".{'.'.join(words)}."


def list_imports(text: str) -> list[str]:
    return list(dict.fromkeys(map(dotted, _STATEMENT.findall(text))))

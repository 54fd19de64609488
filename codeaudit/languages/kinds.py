"""What a file without a spec is: source in another language, or no source at all."""

import re

from codeaudit.core.changes import MIN_CHANGE_LINES

_OTHER_LANGUAGES = {
    "Ada": "adb ads",
    "assembly": "asm s",
    "Batch": "bat",
    "Clojure": "clj cljc cljs",
    "COBOL": "cbl cob",
    "Crystal": "cr",
    "CUDA": "cu cuh",
    "Dart": "dart",
    "Elixir": "ex exs",
    "Elm": "elm",
    "Erlang": "erl hrl",
    "F#": "fs fsi fsx",
    "Fortran": "f f90 f95 f03",
    "GDScript": "gd",
    "Gleam": "gleam",
    "Groovy": "groovy gradle",
    "Haskell": "hs",
    "Haxe": "hx",
    "Julia": "jl",
    "Lisp": "el lisp rkt scm",
    "Lua": "lua luau",
    "Nim": "nim",
    "Nix": "nix",
    "Objective-C or MATLAB": "m mm",
    "OCaml": "ml mli",
    "Pascal": "pas",
    "Perl": "pl pm",
    "PowerShell": "ps1 psm1",
    "R": "r",
    "Scala": "scala",
    "Solidity": "sol",
    "SQL": "sql",
    "Tcl": "tcl",
    "Terraform": "tf",
    "Vala": "vala",
    "Verilog": "v sv",
    "VHDL": "vhd vhdl",
    "Vim script": "vim",
    "Visual Basic": "vb",
    "Zig": "zig",
}
OTHER_LANGUAGE_BY_SUFFIX = {
    suffix: name for name, suffixes in _OTHER_LANGUAGES.items() for suffix in suffixes.split()
}

_DOCUMENTS = "adoc css htm html less log markdown md mdx pdf po pot rst scss tex txt"
_DATA = "cfg csv ini json jsonl lock map properties sarif snap sum toml tsv xml yaml yml"
_MEDIA = "gif ico jpeg jpg mov mp3 mp4 ogg otf png svg ttf wav webm webp woff woff2"
_PACKED = "7z a bz2 class dll exe gz jar npy npz o parquet pyc so tar tgz wasm whl xz zip zst"
NO_SOURCE_SUFFIXES = frozenset(f"{_DOCUMENTS} {_DATA} {_MEDIA} {_PACKED}".split())
NO_SOURCE_NAMES = (
    r"(?:^|/)(?:\.\w+ignore|\.git\w+|\.editorconfig"
    r"|AUTHORS|CODEOWNERS|COPYING|LICEN[CS]E|NOTICE|README)$"
)

_APPLE_DOUBLE = "\x00\x05\x16\x07"
_READABLE_LINE = r"(?m)^[\t -~]{12,}$"


def is_apple_double(text: str) -> bool:
    """macOS keeps the metadata of `x.py` in a file named `._x.py`."""
    return text.startswith(_APPLE_DOUBLE) and not has_readable_lines(text)


def has_readable_lines(text: str) -> bool:
    """Whether a file that starts as a binary format could be source in disguise."""
    return len(re.findall(_READABLE_LINE, text)) >= MIN_CHANGE_LINES // 2


def is_xml(text: str) -> bool:
    if not text.startswith(("<?xml", "<!DOCTYPE")):
        return False
    starts = re.findall(r"(?m)^[ \t]*(\S)", text)
    return 2 * starts.count("<") > len(starts)

"""The sensitive things that code touches: by its path, and by what its own lines call."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from codeaudit.config.schema import Topic
from codeaudit.core.changes import FileChange, Range, to_lines
from codeaudit.languages.imports import dotted, read_imports
from codeaudit.plumbing.patterns import Patterns
from codeaudit.plumbing.text import split_lines

_WORD = re.compile(r"(?<![\w.])\w+")
# This is a comment, a blank line, or the line that names a file's package.
_NO_CODE = re.compile(r"\s*+(?://|/\*|\*(?:\s|/|$)|#(?!\[)|$|(?:package|namespace) [\w.\\]+;?\s*$)")


class _BuiltIn(NamedTuple):
    paths: str
    imports: str = ""
    calls: str = ""
    """This pattern finds what needs no import, or one that names nothing."""
    clues: tuple[str, ...] = ()
    """Whatever `calls` finds has one of these in it, case aside. They are far quicker to seek."""


_BUILT_IN = {
    "authentication": _BuiltIn(
        "auth auth[._-]* *[._-]auth[._-]* Auth[A-Z.]* *[Aa]uthent* *[Aa]uthori[sz]* auth[nz]* "
        "*[Oo][Aa]uth* *[Ll]ogin* *[Pp]assword* *[Cc]redential* *[Pp]ermission* security",
        "jwt jsonwebtoken jjwt jose oauth oauth2 oauthlib authlib oidc saml ldap ldap3 passport "
        "next-auth flask_login django.contrib.auth fastapi.security javax.security "
        "springframework.security",
        r"(?i:(?:check|verify|validate)_?(?:password|credentials|jwt)|authenticate)\w*\("
        r"|password_verify\(|[\"']Bearer |JWT(?:\.|::)",
        ("password", "credentials", "jwt", "authenticate", "bearer "),
    ),
    "cryptography": _BuiltIn(
        "*[Cc]rypt* *[Cc]ipher* tls tls.* ssl ssl.*",
        "crypto cryptography cryptodome hashlib hmac secrets ssl tls openssl rustls ring nacl "
        "bcrypt bcryptjs argon2 passlib sha2 aes rsa java.security bouncycastle",
        r"(?:[Ee]n|[Dd]e)crypt\w*\(|crypto\.subtle|\b(?:EVP|SSL|mbedtls|sodium|openssl)_\w+\("
        r"|OpenSSL::|\b(?:Cipher|Mac)\.getInstance|\b(?:Aes|RSA)\.Create|AES\.GCM|hash_hmac\(",
        ("crypt", "evp_", "ssl", "mbedtls_", "sodium_", ".getinstance", "aes.", "rsa.", "_hmac("),
    ),
    "subprocess": _BuiltIn(
        "",
        "subprocess pty pexpect child_process execa shelljs os/exec std::process::Command "
        "tokio::process commons.exec",
        r"(?<![\w.])(?:os\.)?(?:system|popen|exec[lv]p?e?|posix_spawnp?|shell_exec|proc_open)\("
        r"|ProcessBuilder\(|getRuntime\(\)\.exec|Process\.Start\(|process::Command|Open3\.",
        ("system(", "open(", "exec", "_spawn", "processb", "process.s", "process::", "open3."),
    ),
    "sql": _BuiltIn(
        "",
        "sql sqlite sqlite3 sqlalchemy psycopg psycopg2 asyncpg pymysql mysql mysql2 django.db pg "
        "knex sequelize typeorm prisma jdbc persistence hibernate gorm pgx sqlx diesel rusqlite",
        r"(?:^\s*|[\"'`] ?)(?:SELECT |INSERT INTO |UPDATE \S+ SET |DELETE FROM "
        r"|CREATE TABLE |WHERE )"
        r"|[\"'`](?:select [^\"'`]{1,200} from \S+ where |insert into |delete from )"
        r"|\b(?:sqlite3|mysqli?)_\w+\(|\.(?:prepareStatement|executeQuery)\(|SqlCommand\(",
        ("select ", " into ", " set ", "delete ", " table ", "where ", "sql", "ment(", "query("),
    ),
    "deserialisation": _BuiltIn(
        "*[Dd]eseriali[sz]*",
        "pickle dill marshal shelve yaml xml lxml ObjectInputStream XMLDecoder snakeyaml xstream "
        "jackson.databind node-serialize encoding/gob bincode serde_yaml",
        r"\bunserialize\(|\b(?:Marshal|YAML)\.load\b|BinaryFormatter|NSKeyedUnarchiver"
        r"|\.readObject\(",
        ("unserialize(", ".load", "binaryformatter", "nskeyedunarchiver", ".readobject("),
    ),
    "ci": _BuiltIn(
        ".github/ .gitlab/ .circleci/ .buildkite/ .ci/ ci/ deploy/ /scripts/ /setup.py /build.rs "
        "noxfile.py"
    ),
}


def all_topics(configured: Sequence[Topic]) -> list[Topic]:
    """A configured topic comes before the built-in ones, and replaces one of the same name."""
    by_name = {topic.name: topic for topic in configured}
    for name, (paths, imports, *_) in _BUILT_IN.items():
        by_name.setdefault(name, Topic(name, Patterns(paths.split()), tuple(imports.split())))
    return list(by_name.values())


@cache
def _modules(configured: tuple[Topic, ...]) -> list[tuple[str, re.Pattern[str] | None]]:
    """Each topic has a pattern for the modules that belong to it, if any do."""
    return [
        (topic.name, re.compile("|".join(names)) if names else None)
        for topic in all_topics(configured)
        for names in [[re.escape(dotted(name)) for name in topic.imports]]
    ]


def topics_called(
    file: FileChange, groups: Sequence[Sequence[Range]], configured: Sequence[Topic]
) -> list[list[str] | None]:
    """Name the topics of each group's own lines. One with only imports and comments gets None."""
    lines, imports = split_lines(file.text), read_imports(file.language, file.text)
    in_header = set(to_lines(own.lines for own in imports))
    users_own = {topic.name for topic in configured}
    sought = [
        (name, [own for own in imports if modules and modules.search(own.module)])
        for name, modules in _modules(tuple(configured))
    ]

    def topics(numbers: set[int], code: str) -> Iterator[str]:
        words = set(_WORD.findall(code)) if any(its for _, its in sought) else set()
        folded = code.casefold()
        for name, its in sought:
            if name in users_own:
                # An import that names nothing, as in C, leaves no other way to tell.
                is_called = any(not own.names or own.lines[0] in numbers for own in its)
            else:
                topic = _BUILT_IN[name]
                has_clue = any(clue in folded for clue in topic.clues)
                is_called = has_clue and bool(re.search(topic.calls, code, re.MULTILINE))
            if is_called or any(own.names & words for own in its):
                yield name

    found = []
    for ranges in groups:
        numbers = set(to_lines(ranges))
        own = (lines[number - 1] for number in sorted(numbers - in_header))
        code = "\n".join(filterfalse(_NO_CODE.match, own))
        found.append(list(topics(numbers, code)) if code else None)
    return found

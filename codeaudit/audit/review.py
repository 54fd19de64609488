"""The review queue: files with findings, the most sensitive first and tests last."""

from collections.abc import Iterable, Mapping, Sequence

from codeaudit.audit.records import Record
from codeaudit.config.schema import Topic
from codeaudit.core.findings import Group, Status
from codeaudit.core.shares import Review
from codeaudit.languages.imports import dotted
from codeaudit.languages.registry import is_test_path
from codeaudit.plumbing.patterns import Patterns

_TESTS = "tests"


def _topic(name: str, paths: str, imports: str = "") -> Topic:
    return Topic(name, Patterns(paths.split()), tuple(imports.split()))


BUILT_IN = (
    _topic(
        "authentication",
        "auth auth[._-]* *[._-]auth[._-]* Auth[A-Z.]* *[Aa]uthent* *[Aa]uthori[sz]* auth[nz]* "
        "*[Oo][Aa]uth* *[Ll]ogin* *[Pp]assword* *[Cc]redential* *[Pp]ermission* security",
        "jwt jsonwebtoken jjwt jose oauth oauth2 oauthlib authlib oidc saml ldap ldap3 passport "
        "next-auth flask_login django.contrib.auth fastapi.security javax.security "
        "springframework.security pam_appl gssapi AspNetCore.Authentication "
        "AspNetCore.Authorization AspNetCore.Identity IdentityModel LocalAuthentication "
        "AuthenticationServices Facades.Auth Component.Security devise omniauth ktor.server.auth",
    ),
    _topic(
        "cryptography",
        "*[Cc]rypt* *[Cc]ipher* tls tls.* ssl ssl.*",
        "crypto cryptography cryptodome hashlib hmac secrets ssl tls openssl rustls ring nacl "
        "bcrypt bcryptjs argon2 passlib sha2 aes rsa java.security bouncycastle "
        "sodium mbedtls gnutls wolfssl gcrypt CryptoKit CommonCrypto phpseclib Facades.Crypt",
    ),
    _topic(
        "subprocess",
        "",
        "subprocess pty pexpect child_process execa shelljs os/exec std::process tokio::process "
        "commons.exec spawn.h sys/wait.h QProcess boost/process CliWrap Component.Process open3",
    ),
    _topic(
        "sql",
        "",
        "sql sqlite sqlite3 sqlalchemy psycopg psycopg2 asyncpg pymysql mysql mysql2 django.db pg "
        "knex sequelize typeorm prisma jdbc persistence hibernate gorm pgx sqlx diesel rusqlite "
        "libpq SqlClient EntityFrameworkCore Dapper Npgsql androidx.room jetbrains.exposed GRDB "
        "PDO Doctrine Facades.DB active_record sequel",
    ),
    _topic(
        "deserialisation",
        "*[Dd]eseriali[sz]*",
        "pickle dill marshal shelve yaml xml lxml ObjectInputStream XMLDecoder snakeyaml xstream "
        "jackson.databind node-serialize encoding/gob bincode serde_yaml "
        "libxml expat Formatters.Binary Newtonsoft.Json YamlDotNet Component.Serializer nokogiri",
    ),
    _topic(
        "ci",
        ".github/ .gitlab/ .circleci/ .buildkite/ .ci/ ci/ deploy/ /scripts/ /setup.py /build.rs "
        "noxfile.py",
    ),
)


def review_queue(
    records: Iterable[Record], groups: Mapping[str, list[Group]], configured: Sequence[Topic]
) -> list[Review]:
    """A configured topic comes before the built-in ones, and replaces one of the same name."""
    by_name = {topic.name: topic for topic in configured}
    for topic in BUILT_IN:
        by_name.setdefault(topic.name, topic)
    topics = [(topic, list(map(dotted, topic.imports))) for topic in by_name.values()]
    ranks = {name: rank for rank, name in enumerate(by_name)}
    queue = []
    for record in records:
        own = groups.get(record.path, ())
        if lines := sum(group.lines for group in own if group.status is Status.UNDECLARED):
            imports = " ".join(record.imports)
            found = [
                topic.name
                for topic, modules in topics
                if any(module in imports for module in modules) or topic.match(record.path)
            ]
            names = tuple(name for name in found if name != _TESTS)
            is_test = _TESTS in found if _TESTS in by_name else is_test_path(record.path)
            # Without a topic a file comes last in any repository, whatever that one configures.
            rank = ranks[names[0]] - len(ranks) if names else 0
            queue.append(Review(record.path, names, is_test, lines, rank))
    return sorted(queue, key=lambda review: review.order)

"""The kinds of code that a reviewer should see first."""

from collections.abc import Callable
from dataclasses import dataclass, field

from codeaudit.languages.registry import is_test_path
from codeaudit.plumbing.patterns import Patterns


@dataclass(frozen=True, slots=True)
class Topic:
    """A file belongs to it by its path, or by something that it imports."""

    name: str
    match: Callable[[str], bool] = field(default_factory=Patterns)
    imports: tuple[str, ...] = ()


def _topic(name: str, paths: str, imports: str = "") -> Topic:
    return Topic(name, Patterns(tuple(paths.split())), tuple(imports.split()))


TESTS = Topic("tests", is_test_path)
BUILT_IN = (
    _topic(
        "authentication",
        "auth auth[._-]* *[._-]auth[._-]* Auth[A-Z.]* *[Aa]uthent* *[Aa]uthori[sz]* auth[nz]* "
        "*[Oo][Aa]uth* *[Ll]ogin* *[Pp]assword* *[Cc]redential* *[Pp]ermission* security",
        "jwt jsonwebtoken jjwt jose oauth oauth2 oauthlib authlib oidc saml ldap ldap3 passport "
        "next-auth flask_login django.contrib.auth fastapi.security javax.security "
        "springframework.security",
    ),
    _topic(
        "cryptography",
        "*[Cc]rypt* *[Cc]ipher* tls tls.* ssl ssl.*",
        "crypto cryptography cryptodome hashlib hmac secrets ssl tls openssl rustls ring nacl "
        "bcrypt bcryptjs argon2 passlib sha2 aes rsa java.security bouncycastle",
    ),
    _topic(
        "subprocess",
        "",
        "subprocess pty pexpect child_process execa shelljs os/exec std::process tokio::process "
        "commons.exec",
    ),
    _topic(
        "sql",
        "",
        "sql sqlite sqlite3 sqlalchemy psycopg psycopg2 asyncpg pymysql mysql mysql2 django.db pg "
        "knex sequelize typeorm prisma jdbc persistence hibernate gorm pgx sqlx diesel rusqlite",
    ),
    _topic(
        "deserialisation",
        "*[Dd]eseriali[sz]*",
        "pickle dill marshal shelve yaml xml lxml ObjectInputStream XMLDecoder snakeyaml xstream "
        "jackson.databind node-serialize encoding/gob bincode serde_yaml",
    ),
    _topic(
        "ci",
        ".github/ .gitlab/ .circleci/ .buildkite/ .ci/ ci/ deploy/ /scripts/ /setup.py /build.rs "
        "noxfile.py",
    ),
)

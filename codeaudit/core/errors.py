"""Failures that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager


class CodeauditError(Exception):
    """The run cannot go on. The message is one line that names the cause."""


class ConfigError(CodeauditError):
    """The settings are invalid."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency in this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CodeauditError(
            f"{error.name} is missing: in a clone of codeaudit, run `pip install '.[{extra}]'`, or "
            "the same with `pipx install --force` or `uv tool install --force`"
        ) from error


def describe_failure(error: BaseException) -> str:
    match error:
        case CodeauditError():
            return str(error)
        case KeyboardInterrupt():
            return "interrupted"
        case MemoryError():
            return "out of memory"
        case BrokenPipeError():
            return "the pipe was closed before the report was written"
        case OSError(strerror=str(cause), filename=name):
            return f"{name}: {cause}" if name else cause
    return f"internal error: {error!r}; set CODEAUDIT_TRACEBACK=1 to see where"

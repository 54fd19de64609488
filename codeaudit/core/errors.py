"""Failures that a user can act on."""


class CodeauditError(Exception):
    """The run cannot go on. The message is one line that names the cause."""


class ConfigError(CodeauditError):
    """The settings are invalid."""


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

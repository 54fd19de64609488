"""What one trailer, a line such as `Assisted-by: Kiro`, says about the use of an AI."""

import re

from codeaudit.core.results import Form
from codeaudit.provenance.signatures import (
    Credit,
    Signatures,
    is_product_name,
    plain_name,
    says_ai,
    words,
)

_IDENTITY_KEYS = {
    "co-authored-by": Form.CO_AUTHOR,
    "coauthored-by": Form.CO_AUTHOR,
    "co-developed-by": Form.CO_AUTHOR,
    "co-written-by": Form.CO_AUTHOR,
    "authored-by": Form.CO_AUTHOR,
    "signed-off-by": Form.SIGN_OFF,
}
_AI_KEY = (
    r"(?:x-)?(?:ai|llm|genai)-(?:assist\w*|generated|authored|tools?|models?|agent|used?|usage"
    r"|disclosure)(?:-by|-with|-for|-used)?|(?:committed-by|coding)-agent"
)
_TOOL_KEY = r"(?:assisted|generated|made|written|created|built|coded|developed)-(?:by|with|using)"
_SESSION_KEY = r"(.+?)-(?:session|thread|workflow)(?:-id|-url)?"
_DENIAL = (
    r"(?i)^\W*(?:$|(?:no|none|not|nothing|nobody|never|without|false|n/?a|nil|null|0"
    r"|humans?|me|myself|hand|manual(?:ly)?)\b(?![\w./-]*\d))|\b(?:no (?:ai|llm)|not used|unused)\b"
)
_PLACEHOLDER = (
    r"(?i)\b(?:e\.g|if (?:any|applicable|used)|todo|tbd|xxx+|your|yes ?[/|] ?no)\b|\.\.\.|[{$]"
    r"|(?<![a-z])(?:agent|tool|model)[ _-]?(?:name|version)|^\W*(?:name|tool|agent|model)s?\W*$"
)
_SCRIPT = r"(?:^|\s)\.{0,2}/|\.(?:sh|py|[cm]?js|ts|rb|pl|go|rs|ya?ml)\b"
# The Linux kernel and others credit such tools with Assisted-by too.
_ORDINARY_TOOLS = frozenset(
    words(
        "autoconf bindgen black cargo checkpatch clang clippy coccinelle codemod codeql "
        "codespell coverity cppcheck dependabot eslint gcc git gofmt grep make mypy "
        "openrewrite prettier protoc pylint pyupgrade renovate ruff rustfmt script sed "
        "semgrep shellcheck smatch sparse spatch syzbot syzkaller valgrind"
    )
)
_OTHER_WORK = frozenset(
    words(
        "and brainstorming commit description grammar message only pr proofreading research "
        "review spelling the translation wording"
    )
)
_UNKNOWN = Credit(weak=True)


def read_trailer(key: str, value: str, signatures: Signatures) -> tuple[Form, Credit] | None:
    if form := _IDENTITY_KEYS.get(key.lower()):
        # One line may list several people.
        people = [value] if "<" in value else re.split(r",|&| and ", value)
        found = (signatures.by_identity(own, form is Form.SIGN_OFF) for own in people)
        credit = next(filter(None, found), None)
    else:
        form, credit = Form.TRAILER, _by_key(key, value, signatures)
    return (form, credit) if credit else None


def read_answer(value: str, signatures: Signatures) -> Credit | None:
    """Read the answer to a question such as "Which AI did you use?"."""
    if _says_nothing(value, signatures):
        return None
    if re.match(r"(?i)\W*(?:yes|true)\b", value):
        return signatures.by_name(re.sub(r"^\W*\w+\W*", "", value)) or Credit()
    return _named(value, signatures)


def _by_key(key: str, value: str, signatures: Signatures) -> Credit | None:
    lowered = key.lower()
    if "-" not in key and not signatures.by_trailer_key(key):
        return None
    if listed := signatures.by_trailer_key(key):
        return None if re.search(_DENIAL, value) else listed
    if re.fullmatch(_TOOL_KEY, lowered):
        return None if _says_nothing(value, signatures) else _tool(lowered, value, signatures)
    if re.fullmatch(_AI_KEY, lowered) and not _says_nothing(value, signatures):
        if words(value) and _OTHER_WORK.issuperset(words(value)):
            return _UNKNOWN
        # In lower case, this may be the scope of a subject line, as in `ai-agent: fix a crash`.
        is_subject = key == lowered and not lowered.endswith(("-for", "-by", "-assisted"))
        return read_answer(value, signatures) or (None if is_subject else Credit())
    session = re.fullmatch(_SESSION_KEY, lowered)
    if session and " " not in value and key != lowered and not _says_nothing(value, signatures):
        return signatures.by_name(session[1])
    return None


def _says_nothing(value: str, signatures: Signatures) -> bool:
    """Tell a denial, or a placeholder that nobody filled in."""
    if re.search(_DENIAL, value) or re.search(_PLACEHOLDER, re.split(r"(?<=\w) \(", value)[0]):
        return True
    bracketed = re.match(r"[<\[(]([^>\])@]*)(?:[>\])]|$)", value)
    return bool(bracketed and not signatures.by_name(bracketed[1]))


def _named(value: str, signatures: Signatures) -> Credit | None:
    """Find a listed agent or model, by its address or its name."""
    name, address = _split_address(value)
    by_name = None if re.search(r"(?i)\bteam\b", name) else signatures.by_name(name)
    if address and (known := signatures.by_identity(value)) and not known.weak:
        # In `Cursor with Claude Opus <noreply@anthropic.com>`, the address is the model's.
        is_fuller = by_name and (" with " in name or by_name.agent == known.agent)
        return by_name if is_fuller else known
    if signatures.is_first_name(name) and name.lower() in address.lower():
        return None
    return by_name


def _tool(key: str, value: str, signatures: Signatures) -> Credit:
    """These trailers may also credit a person, or a tool that is no AI."""
    if known := _named(value, signatures):
        return known
    name, address = _split_address(value)
    head = re.split(r"[:(,/]| (?:via|with|using) ", name)[0].strip()
    is_ordinary = re.search(_SCRIPT, name) or _ORDINARY_TOOLS.intersection(words(head)[:1])
    if is_ordinary or re.search(r"(?i)\bteam\b|^@", name):
        return _UNKNOWN
    if says_ai(name):
        has_brand = is_product_name(head) and re.match(r"(?!An? |AI|LLM|Gen)[A-Z]", head)
        return Credit(plain_name(head)) if has_brand else Credit()
    # The form `agent:model` is known from no other use.
    pair = re.fullmatch(r"[\w -]+:([a-zA-Z][\w./-]*)(?: .*)?", name)
    model = pair[1] if pair else None
    is_product = is_product_name(head) and (head[0].isupper() or key == "assisted-by")
    if key == "assisted-by":
        # By convention this trailer is for AI, so whatever is no person counts.
        is_person = not pair and not re.search(r"\d", head) and (address or " " in head)
        is_product = is_product or not is_person
    elif re.search(r"(?i)generator|\bcode(?!$)|\bbot\b|\bapp\b|\bcli\b|\bide\b|desktop", head):
        is_product = False
    return Credit(plain_name(head), model) if is_product else _UNKNOWN


def _split_address(value: str) -> tuple[str, str]:
    found = re.search(r"<([^<>@]*@[^<>]*)>", value)
    return (value[: found.start()].strip(), found[1]) if found else (value, "")

"""Sentences, ticked boxes and answers that say that an AI was used.

A sentence counts only if it is about this change from its first word on, so that a mention of an
agent, a rule from a template and a denial all declare nothing.
"""

import re
from collections.abc import Iterator

from codeaudit.provenance.signatures import Credit, Signatures, says_ai, words
from codeaudit.provenance.trailers import read_answer

_MAX_SENTENCE = 400
_DASHES = "\N{EM DASH}\N{EN DASH}-"
_BOX = r"\s*(?:[-*+]|\d+[.)])\s+[*_]*\[([ xX]?)\][*_]*\s*(.*)"
_WORK = (
    r"(?:pr|mr|pull request|merge request|change(?:set)?s?|commits?|patch(?:es)?|contribution|code"
    r"|fix(?:es)?|implementation|work|tests?|feature|diff|script|document)"
)
_PART = r"(?:(?:parts?|portions?|some|much|most|all) of )?"
_SUBJECT = (
    rf"{_PART}(?:(?:this|these|the|all|some|my) )?(?:(?:new |initial )?{_WORK} "
    rf"(?:and (?:the |its )?\w+ )?(?:here |in this {_WORK} )?)?"
)
_ADVERB = (
    r"(?:(?:partly|partially|in part|fully|mostly|entirely|largely|completely|primarily|also"
    r"|automatically|autonomously|originally|initially|almost|\d+%) ){0,2}"
)
_BE = r"(?:is|are|was|were|has been|have been)"
_MADE = (
    r"(?:(?:auto|machine|ai|co|vibe)-?)?(?:generated|written|created|authored|made|built|coded"
    r"|developed|implemented|prepared|produced|drafted|assisted|patched|refactored)"
)
_HELP = r"(?:(?:the |some )?(?:help|assistance|aid|support) (?:of|from) )?"
_AI_MADE = r"(?:ai|llm|genai)[- ](?:assisted|generated|written|authored)"
_LABEL = r"(?:(?:ai |llm )?(?:usage )?(?:disclosure|disclaimer|note)|full disclosure|ai us(?:ag)?e)"
# Every claim has one of these, so a mere mention of an agent need not compile them all.
_VERB = rf"(?i){_MADE}|use|help|worked|wrote"
# The group holds what must name an AI.
_CLAIMS = (
    rf"{_SUBJECT}(?:{_BE} )?(?:an? machine-generated {_WORK} )?{_ADVERB}(?:\w+ and )?{_MADE} "
    rf"{_ADVERB}(?:and \w+ )?(?:with|by|using|via)[: ]+{_HELP}(.+)",
    r"i(?:'ve| have| also)? (?:used|did use|had help from|got help from|worked with) (.+)",
    r"used (.+ to (?:help )?(?:write|generate|implement|draft) .+)",
    rf"((?:[\w.-]+ ){{1,4}}?)(?:was|were|has been|have been) used"
    r"(?:\W*$| (?:to|for|in|on|as|while|during|here) "
    rf"(?:help|writ|generat|implement|draft|assist|creat|develop|prepar|.*\bthis {_WORK}))",
    rf"((?:[\w.-]+ ){{1,3}}?)(?:wrote|generated|helped(?: me)? (?:to )?(?:write|with)) "
    rf"{_PART}(?:this|these|the {_WORK})\b",
    rf"{_PART}(?:this|these|the) (?:{_WORK} )?(?:in this {_WORK} )?"
    rf"(?:{_BE}|contains?|includes?|uses?) (?:some |an? )?{_ADVERB}({_AI_MADE}.*)",
    rf"({_AI_MADE}(?: {_WORK})?(?:\W*$| ?[({_DASHES}].*| (?:by|with|using) .*))",
    rf"[^(\[]*[(\[]({_AI_MADE})[)\]]\W*$",
    rf"[^(\[]*[(\[]{_MADE} (?:with|by|using) {_HELP}([^)\]]+)[)\]]\W*$",
    rf"({_AI_MADE})[)\]] ",
    r"co-authored-by (?:ai: )?(.+)",
    r"this is an? machine-generated \w+ \((.+)",
)
_AFTER_NAME = (
    r" (?:on|to|for|as|in|and|which|but|at|after|while|assistance)\b"
    rf"|[(\],;!]|[.:](?!\w)| [{_DASHES}] "
)
_DOUBT = (
    r"(?i)\?|\b(?:if|whether|unless|either|delete|e\.g|must|should(?! be review)|shall)\b"
    r"|\b(?:not|never) (?:be )?(?:accept|allow|permit)|yes ?/ ?no|<\w|_{3}|\.\.\.|:\W*$"
)
_OTHER_WORK = (
    r"(?i)\b(?:for|to|as) (?:only |just |help |me |with |write |draft |polish |improve |fix |check "
    r"|an? |the |this |my |pr )*(?:research|review|translat|proofread|brainstorm|understand"
    r"|grammar|spelling|wording|english|description|commit message)"
)
_QUESTION = r"(?i)\b(?:use[ds]?|usage|assist\w*|generat\w*|writ\w*|disclosure|tool(?:s|ing)?)\b"
_OTHER_QUESTION = (
    r"(?i)\b(?:read|review\w*|understand|agree|follow\w*|not|no|without|free|disclosed)\b"
)


def visible(text: str, closed_only: bool = False) -> str:
    """Leave out comments, code blocks and quoted release notes.

    Without an end, each runs to the end of the text, unless `closed_only` is set.
    """
    pieces, position = [], 0
    ends = {"<!--": "-->", "```": "```", "~~~": "~~~", "<blockquote>": "</blockquote>"}
    while ends and (start := re.compile("|".join(ends)).search(text, position)):
        end = text.find(ends[start[0]], start.end())
        if end < 0 and closed_only:
            del ends[start[0]]
            continue
        pieces.append(text[position : start.start()])
        position = len(text) if end < 0 else end + len(ends[start[0]])
    return "".join([*pieces, text[position:]])


def plain(line: str) -> str:
    """Drop Markdown's links and emphasis, and whatever precedes the first word."""
    line = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", line[:_MAX_SENTENCE])
    line = re.sub(r"~~.*?~~|\*+|`|(?<!\w)_{1,2}(?=\w)|(?<=[^\s_])_{1,2}(?!\w)", "", line)
    return " ".join(re.sub(r"^[^\w<]+", "", line).split())


def is_prompt(line: str) -> bool:
    return line.startswith("#") or line.rstrip("*_ ").endswith(("?", ":"))


def ticked_boxes(text: str) -> list[str]:
    boxes = (re.match(_BOX, line) for line in visible(text).split("\n"))
    return [plain(box[2]) for box in boxes if box and box[1].strip()]


def read_prose(text: str, signatures: Signatures) -> Iterator[tuple[Credit, str]]:
    """Yield each credit with the words that give it. The text must be what `visible` left."""
    if not _mentions_ai(text, signatures):
        return
    question = ""
    for marked_up, is_box in _passages(text):
        if not question and not _mentions_ai(marked_up, signatures):
            continue
        passage = plain(marked_up)
        answer = _answer(passage, signatures) if question else None
        label, colon, rest = re.sub(r"\? ", "?: ", passage, count=1).partition(": ")
        if colon and _asks_about_ai(label) and " " in label:
            answer = answer or _answer(rest, signatures)
        if answer:
            yield answer, passage
        for sentence in re.split(r"(?<=[.!?]) (?=[A-Z])", passage):
            if credit := _claim(sentence, signatures):
                yield credit, sentence
        if not is_box:
            is_asking = is_prompt(passage) or len(passage.split()) < 5
            question = passage if is_asking and _asks_about_ai(passage) else ""


def _passages(text: str) -> Iterator[tuple[str, bool]]:
    """Join wrapped lines, and leave out unticked boxes. The flag marks a ticked one."""
    passages: list[tuple[str, str | None]] = []
    is_open = False
    for line in text.split("\n"):
        box = re.match(_BOX, line)
        starts_anew = box or re.match(r"\s*[-*+#|]|[\W_]*[A-Z]|\W*$", line)
        wrapped = is_open and re.search(r"(?i)\b(?:by|with|of|an?|the|from)$", passages[-1][0][-9:])
        if is_open and (not starts_anew or (wrapped and line[:1].isalpha())):
            passages[-1] = f"{passages[-1][0][:_MAX_SENTENCE]} {line.strip()}", passages[-1][1]
        elif line.strip():
            passages.append((box[2], box[1].strip()) if box else (line.strip(), None))
        is_open = bool(line.strip()) and not line.lstrip().startswith("#")
    return ((passage, bool(tick)) for passage, tick in passages if tick != "")


def _mentions_ai(text: str, signatures: Signatures) -> bool:
    return says_ai(text) or signatures.mentions_agent(text)


def _asks_about_ai(text: str) -> bool:
    is_about_use = says_ai(text) and re.search(_QUESTION, text)
    return bool(is_about_use and not re.search(_OTHER_QUESTION, text.partition("?")[0]))


def _answer(text: str, signatures: Signatures) -> Credit | None:
    """An answer is a yes or the name of a tool, and anything longer must stand as a sentence."""
    is_name = signatures.is_only_a_name(re.split(r"[(,.]\s| \(", text)[0])
    if not is_name and not re.match(r"(?i)yes\b(?! ?(?:[/|]|or\b))", text):
        return None
    return None if re.search(_OTHER_WORK, text) else read_answer(text, signatures)


def _claim(sentence: str, signatures: Signatures) -> Credit | None:
    if not _mentions_ai(sentence, signatures) or not re.search(_VERB, sentence):
        return None
    sentence = re.sub(rf"(?i)^{_LABEL}[^:]{{0,60}}: |^yes\W+", "", sentence)
    claims = (re.match(claim, sentence, re.IGNORECASE) for claim in _CLAIMS)
    # Nobody uses a colleague, so here a first name such as Kiro is the tool's.
    is_tool = bool(re.search(r"(?i)\b(?:used|using|generated)\b", sentence))
    credits = (_leading_name(claim[1], is_tool, signatures) for claim in claims if claim)
    if not (credit := next(filter(None, credits), None)) or re.search(_DOUBT, sentence):
        return None
    is_other_work = re.search(_OTHER_WORK, sentence) and not re.search(
        r"(?i)\b(?:writ|generat|implement)\w* (?:\w+ ){0,3}(?:code|tests?)\b|implement", sentence
    )
    return Credit(credit.agent, credit.model, True) if is_other_work else credit


def _leading_name(text: str, is_tool: bool, signatures: Signatures) -> Credit | None:
    """Read the AI that a text starts with, as in `Claude Code on behalf of somebody`."""
    text = re.sub(r"(?i)^(?:(?:an?|the|some|generative) )+|^\[", "", text.strip())
    name = re.split(_AFTER_NAME, text)[0].strip()
    # In lower case, cursor and amp are ordinary words.
    if signatures.is_only_a_name(name) and name not in ("cursor", "amp", "crush", "goose"):
        known = signatures.by_name(name)
        if known and (
            is_tool or not signatures.is_first_name(name) or signatures.has_models(known)
        ):
            fuller = signatures.by_name(text)
            return fuller if fuller and fuller.agent == known.agent else known
    kind = r"(?: (?:coding )?(?:agents?|assistants?|tool(?:s|ing)?|models?|help|support))?"
    generic = rf"(?:large )?(?:AI|LLMs?|GenAI|language model|artificial intelligence|coding){kind}"
    if says_ai(name) and re.fullmatch(rf"(?i){generic}|{_AI_MADE}.*", name):
        hints = re.split(r"[(:]| by | with ", text)[1:]
        return next(filter(None, map(signatures.by_name, hints)), Credit())
    return None


def read_footers(text: str, signatures: Signatures) -> Iterator[tuple[Credit, str]]:
    """Find the table's footers, each a whole line, and its links to agents' sessions."""
    lowered = text.lower()
    for footer, credit in signatures.footers:
        if footer[-1] in lowered and all(word in lowered for word in footer):
            lines = (line for line in text.split("\n") if not re.match(_BOX, line))
            yield from ((credit, line) for line in lines if words(plain(line)) == footer)
    for link, credit in signatures.links:
        if link in lowered and lowered.partition(link)[2][:1].isalnum():
            yield credit, link

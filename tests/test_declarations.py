"""What messages and descriptions declare, and what only looks like a declaration."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeaudit.provenance.commits import read_statement
from codeaudit.provenance.description import read_description
from codeaudit.provenance.signatures import Signatures
from tests.support import AI_PYTHON

PERSON = "A Person <person@example.com>"
GH = "@users.noreply.github.com"
SIGNATURES = Signatures()


def read(body, author=PERSON):
    return read_statement(author, f"Change it\n\n{body}\n", SIGNATURES)


def table(text):
    rows = [[cell.strip() for cell in line.split(" | ")] for line in text.strip().split("\n")]
    return [(row[0].replace("@gh", GH), row[1], row[2] if row[2:] else None) for row in rows]


def lines(text):
    return [
        line.strip().replace("@gh", GH).replace("\\n", "\n") for line in text.strip().split("\n")
    ]


DECLARING = """
Assisted-by: Kiro | kiro
Assisted-by: Kiro IDE <person@example.com> | kiro
Assisted-by: Claude <person@example.com> | claude
Assisted-by: ChatGPTv5 | chatgpt | ChatGPTv5
Assisted-by: Crush:glm-4.6 | crush | glm-4.6
Assisted-by: Kimi K2 via Crush <crush@charm.land> | crush | Kimi K2
Assisted-by: Nimbus 3 via Crush <crush@charm.land> | crush | Nimbus 3
Assisted-by: ClaudeCode:claude-opus-4-5 | claude | claude-opus-4-5
Assisted-by: Claude:claude-3-opus coccinelle sparse | claude | claude-3-opus
Assisted-by: OpenCode (Claude Haiku 4.5) | opencode | Claude Haiku 4.5
Assisted-by: Cursor with Claude Sonnet 4 <noreply@anthropic.com> | cursor | Claude Sonnet 4
Assisted-by: Zephyr | zephyr
Assisted-by: Zephyr:nimbus-3 | zephyr | nimbus-3
Assisted-by: Zephyr (GPT-5) | zephyr | GPT-5
Assisted-by: Zephyr Code | zephyr-code
Assisted-by: Zephyr 2.1 <person@example.com> | zephyr-2.1
Assisted-by: a local LLM | unnamed
Assisted-by: generic LLM chatbot | unnamed
Assisted-by: AI (name of the tool) | unnamed
Generated-by: [Claude Code] following the guidelines | claude
Generated-by: Zephyr AI | zephyr-ai
Generated-with: OpenAI Codex CLI (partial) | codex
AI-assisted: yes | unnamed
AI-Assistant: Zephyr | unnamed
AI-Model: gpt-5.2-codex | chatgpt | gpt-5.2-codex
AI-used-for: code, tests | unnamed
Committed-By-Agent: codex | codex
Codex-Session-Id: 0a1b | codex
Co-authored-by: Claude Opus 4.5 <person@example.com> | claude | Claude Opus 4.5
Co-authored-by: GPT 5.4 <codex@openai.com> | codex | GPT 5.4
Co-authored-by: aider (gemini/gemini-2.5-pro) <aider@aider.chat> | aider | gemini-2.5-pro
Co-authored-by: renamed[bot] <159125892+renamed[bot]@gh> | lovable
Co-authored-by: Codex <158243242+openai-codex@gh> | codex
Co-authored-by: Cursor <person@example.com> | cursor
Co-authored-by: Kiro <noreply@example.com> | kiro
Co-authored-by: Zephyr AI <noreply@example.com> | zephyr-ai
Co-authored-by: Zephyr <agent@example.com> | zephyr
Co-authored-by: A Person and Claude | claude
Signed-off-by: Claude <noreply@anthropic.com> | claude
[AI-assisted] Add a parser | unnamed
Co-Authored-By Claude Code | claude
💘 Generated with Crush | crush
Made with [Cursor](https://example.com) | cursor
Generated with [Devin](https://example.com) | devin
https://claude.ai/code/session_01Ab | claude
- [x] Generated with Claude Code | claude
> _This was written by Claude Code on behalf of a person_ | claude
This contribution was developed with AI assistance (Codex). | codex
Disclosure: parts of this change were written with the help of an LLM. | unnamed
I used GPT-5 to write the tests. | chatgpt | GPT-5
"""
SILENT = r"""
Assisted-by: none
Assisted-by: no AI
Assisted-by: No AI was used
Assisted-by: Copilot not used
Assisted-by: N/A
Assisted-by: -
Assisted-by: <AI tool, if any>
Assisted-by: <AI tool>
Assisted-by: [e.g. Claude Code]
Assisted-by: AGENT_NAME:MODEL_VERSION
Assisted-by: {{ tool }}
Assisted-by: A Person
Assisted-by: A Person (AI team)
Assisted-by: A Person <person@cursor.com>
Assisted-by: Claude Person
Assisted-by: Kiro <kiro@example.com>
Assisted-by: @person
Assisted-by: Coccinelle
Assisted-by: clang-tidy 18
Assisted-by: scripts/update.sh
Generated-by: [Tool Name] following the guidelines
Generated-by: scripts/claude_docs.py
Generated-by: tools/codex/generate
Generated-by: cursor-pagination-gen
Generated-by: OpenAPI Generator
Made-with: love
AI-assisted: no
AI-assisted: yes/no
AI-used-for: research
ai-agent: fix a crash
User-Agent: Claude-User/1.0
Entire-Checkpoint: 0a1b2c
Reviewed-by: Claude <noreply@anthropic.com>
Co-authored-by: Claude <person@example.com>
Co-authored-by: Claude Person <person@anthropic.com>
Co-authored-by: A Sonnet <person@example.ai>
Co-authored-by: Ai Person <noreply@example.com>
Co-authored-by: person-ai <1+person-ai@gh>
Co-authored-by: kimi7 <person@example.com>
Co-authored-by: github-actions[bot] <41898282+github-actions[bot]@gh>
Co-authored-by: renamed[bot] <136622811+renamed[bot]@gh>
Signed-off-by: Build Agent <agent@example.com>
- [ ] Generated with Claude Code
1. [ ] This change contains AI-written code
- [x] I have not used AI for this contribution.
- [x] If I used AI, I have reviewed its output.
- [x] I have read the AI usage policy.
- [x] I have disclosed any use of AI.
<!-- Generated with Claude Code -->
<!--\nAssisted-by: Claude Code\n-->
```\nAssisted-by: Claude Code\n```
<blockquote>\nGenerated with Claude Code\n</blockquote>
~~This PR was written with Claude Code.~~
No AI was used.
This was written without AI.
This PR was not generated by Copilot.
Code generated by AI tools is not accepted.
Code written with AI must be disclosed.
Did you use AI for this change?
Did you use AI for this change?\n\nNo.
Did you use AI for this change? (yes/no)
Was AI used?\n\n- [ ] Yes\n- [x] No
Have you read the AI usage policy?\n\nYes
I used AI assistance for:\n\n- [ ] Code\n- [ ] Tests
## AI usage\n\n## Tests\n\nYes
This PR was written with <name of the AI tool>.
This PR description was generated by Codex.
I used ChatGPT to translate this description.
Remove the tests that were\ngenerated by Copilot.
Add support for Claude Code.
feat(ai): add a provider
[AI] Update the skills
Summaries are generated with Gemini now.
The LLM is used to write a title for each chat.
Written by Claude Person.
Written by Devin.
Built with cursor.
"""


@pytest.mark.parametrize(("body", "agent", "model"), table(DECLARING))
def test_a_declaration_names_its_agent_and_its_model(body, agent, model):
    for found in (read(body).declarations, read_description(body, SIGNATURES)):
        assert (found[0].agent, found[0].model) == (agent, model)


@pytest.mark.parametrize("body", lines(SILENT))
def test_denials_placeholders_people_and_ordinary_tools_declare_nothing(body):
    assert not read(body).declarations
    assert not read_description(body, SIGNATURES)


@pytest.mark.parametrize(
    ("author", "agent"),
    [
        (f"renamed[bot] <157164994+renamed[bot]{GH}> 1700000000 +0000", "seer"),
        (f"zephyr-swe-agent[bot] <1+zephyr-swe-agent[bot]{GH}>", "zephyr-swe-agent"),
        (f"claude-fixer[bot] <1+claude-fixer[bot]{GH}>", "claude"),
        ("Claude Code <person@example.com>", "claude"),
        ("Gemini <person@example.com>", None),
        ("A Person <person@aider.chat>", None),
        (f"dependabot[bot] <49699333+dependabot[bot]{GH}>", None),
    ],
)
def test_authors(author, agent):
    assert [found.agent for found in read("", author).declarations] == ([agent] if agent else [])


@pytest.mark.parametrize(
    "text",
    lines(r"""
    1. [x] This change contains AI-written code
    - [X] **This change contains AI-written code**
    * **[x]** AI-assisted
    - [x] AI assistance was used for this contribution.
    ### Was generative AI tooling used to write this?\n\n- [x] Yes\n- [ ] No
    ### Was generative AI tooling used to write this?\n<!-- Say yes or no. -->\nYes, for the parser.
    ## AI usage\n\nClaude Code
    Did you use AI? Yes
    **AI tools used:** GitHub Copilot
    - **Assisted-by:** Zephyr
    Fixes a crash. I used Claude to find and fix it.
    This PR was written in part with the assistance of generative AI.
    This change is machine-generated by\nClaude and should be reviewed.
    Copilot helped me write this.
    Most of the code was written by ChatGPT, and I reviewed it.
    """),
)
def test_a_description_declares_in_plain_words(text):
    for ending in ("\n", "\r\n"):
        assert read_description(f"Fix it.\n\n{text}".replace("\n", ending), SIGNATURES)


def test_a_slightly_indented_trailer_counts():
    assert read("  Assisted-by: Kiro").declarations
    assert not read("An example:\n\n    Assisted-by: Kiro").declarations


def test_a_description_covers_the_change_but_its_template_does_not(repo):
    template = "This PR was written with AI assistance.\n\n## Was AI used?\n"
    repo.commit({".github/pull_request_template.md": template})
    repo.commit({"a.py": AI_PYTHON})
    for text, verdict in ((template, "likely-ai"), (f"{template}\nYes\n", "declared")):
        change = repo.scan("HEAD", "--description", "-", "--fail-on=nothing", stdin=text)
        assert change["verdict"] == verdict
    assert change["declarations"][0]["source"] == "description"


PIECES = [*DECLARING.split(), *SILENT.split(), "\n", "\n\n", "(", "<", "\0", "İ", "\u017f"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_any_text_can_be_read_and_none_counts_in_a_comment(text):
    read(text, author=text)
    assert not read_description(f"<!-- {text.replace('-->', '')} -->", SIGNATURES)


@pytest.mark.parametrize(
    "piece",
    ["<!--", "```\n", "[", " ", "AI ", "a-", "Claude 1", "Assisted-by: ", "- [x] AI\n", "_"],
)
def test_a_hostile_text_takes_no_long_time(piece):
    start = time.process_time()
    text = "AI " + piece * (100_000 // len(piece))
    read(text, author=text)
    read_description(text, SIGNATURES)
    assert time.process_time() - start < 5

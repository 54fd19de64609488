"""The table of agents: how each of them declares itself."""

from msgspec import Struct
from msgspec.structs import astuple


class Signature(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    agent: str
    addresses: tuple[str, ...] = ()
    name_endings: tuple[str, ...] = ()
    trailers: tuple[str, ...] = ()
    footers: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    """The address of one of the agent's sessions starts with one of these."""
    tools: tuple[str, ...] = ()
    """These are the agent's names, as in the value of a trailer such as Assisted-by."""
    first_names: tuple[str, ...] = ()
    """These match like `tools`, but only where no surname follows."""
    models: tuple[str, ...] = ()
    """A model's name starts with one of these. It stands for the agent where none is named."""
    variables: tuple[str, ...] = ()
    """The agent sets these for the commands that it runs, and not in a person's terminal."""
    weak: bool = False

    def __post_init__(self) -> None:
        texts = [text for field in astuple(self) if isinstance(field, tuple) for text in field]
        # Matching goes by letters, so a text without any would match every commit.
        if not self.agent or not all(any(map(str.isalpha, text)) for text in texts):
            raise ValueError("a signature needs 'agent', and texts with letters to match")


# List a variable only if the agent's own docs or source show it, and no person's terminal has it.
# CLAUDECODE and OPENCODE fail that test: terminals in an editor or an app inherit them.
BUILT_IN = (
    Signature(
        "claude",
        addresses=(
            "noreply@anthropic.com",
            "no-reply@anthropic.com",
            "claude@anthropic.com",
            "209825114+claude[bot]@users.noreply.github.com",
            "41898282+claude[bot]@users.noreply.github.com",
            "242468646+claude@users.noreply.github.com",
            "claude-code@anthropic.com",
        ),
        trailers=("Claude-Session",),
        footers=("Generated with Claude Code",),
        links=("claude.ai/code/session_",),
        tools=("Claude Code", "Claude AI"),
        first_names=("Claude",),
        models=("Claude", "Opus", "Sonnet", "Haiku", "Fable"),
        variables=("CLAUDE_CODE_CHILD_SESSION",),
    ),
    Signature(
        "copilot",
        addresses=(
            "198982749+copilot@users.noreply.github.com",
            "223556219+copilot@users.noreply.github.com",
        ),
        name_endings=("copilot-swe-agent[bot]",),
        trailers=("Copilot-Session", "Agent-Logs-Url"),
        footers=("This pull request was created from Copilot chat",),
        tools=("Copilot",),
        variables=("COPILOT_CLI",),
    ),
    Signature(
        "codex",
        addresses=(
            "codex@openai.com",
            "noreply@openai.com",
            "199175422+chatgpt-codex-connector[bot]@users.noreply.github.com",
            "242516109+codex@users.noreply.github.com",
            "223018245+openai-codex[bot]@users.noreply.github.com",
        ),
        links=("chatgpt.com/codex/tasks/", "chatgpt.com/codex/cloud/tasks/"),
        tools=("Codex",),
        variables=("CODEX_THREAD_ID",),
    ),
    Signature(
        "cursor",
        addresses=(
            "cursoragent@cursor.com",
            "ai@cursor.sh",
            "composer@cursor.com",
            "199161495+cursoragent@users.noreply.github.com",
            "206951365+cursor[bot]@users.noreply.github.com",
        ),
        links=("cursor.com/agents/bc-",),
        tools=("Cursor",),
        models=("Composer",),
        variables=("CURSOR_AGENT",),
    ),
    Signature(
        "devin",
        addresses=(
            "158243242+devin-ai-integration[bot]@users.noreply.github.com",
            "devin@cognition.ai",
            "noreply@cognition.ai",
        ),
        footers=("Generated with Devin",),
        links=("app.devin.ai/sessions/",),
        tools=("Devin AI",),
        first_names=("Devin",),
    ),
    Signature(
        "jules",
        addresses=("161369871+google-labs-jules[bot]@users.noreply.github.com",),
        links=("jules.google.com/task/",),
        tools=("Google Jules",),
        first_names=("Jules",),
    ),
    Signature(
        "openhands",
        addresses=("openhands@all-hands.dev",),
        name_endings=("openhands-ai[bot]",),
        tools=("OpenHands",),
    ),
    Signature(
        "aider",
        addresses=("aider@aider.chat", "noreply@aider.dev", "noreply@aider.chat"),
        name_endings=("(aider)",),
        tools=("Aider",),
    ),
    Signature(
        "amp",
        addresses=("amp@ampcode.com",),
        trailers=("Amp-Thread-ID",),
        links=("ampcode.com/threads/T-",),
        tools=("Amp",),
    ),
    Signature(
        "lovable",
        addresses=("159125892+gpt-engineer-app[bot]@users.noreply.github.com",),
        tools=("Lovable",),
    ),
    Signature(
        "junie",
        addresses=(
            "201638009+jetbrains-junie[bot]@users.noreply.github.com",
            "junie@jetbrains.com",
            "247260674+junie-agent@users.noreply.github.com",
        ),
        name_endings=("junie-eap[bot]",),
        tools=("JetBrains Junie", "JetBrains AI"),
        first_names=("Junie",),
    ),
    Signature("seer", addresses=("157164994+seer-by-sentry[bot]@users.noreply.github.com",)),
    Signature(
        "qwen",
        addresses=("qwen-coder@alibabacloud.com",),
        tools=("Qwen",),
        models=("Qwen",),
        variables=("QWEN_CODE",),
    ),
    Signature(
        "opencode",
        addresses=(
            "noreply@opencode.ai",
            "opencode@users.noreply.github.com",
            "219766164+opencode-agent[bot]@users.noreply.github.com",
        ),
        tools=("OpenCode",),
    ),
    Signature("warp", addresses=("oz-agent@warp.dev", "agent@warp.dev"), first_names=("Warp",)),
    Signature(
        "factory",
        addresses=("138933559+factory-droid[bot]@users.noreply.github.com", "droid@factory.ai"),
        links=("app.factory.ai/sessions/",),
        tools=("Factory Droid",),
        first_names=("Droid",),
    ),
    Signature(
        "windsurf",
        addresses=("189301087+windsurf-bot[bot]@users.noreply.github.com",),
        tools=("Windsurf", "Codeium"),
    ),
    Signature("replit", trailers=("Replit-Commit-Author",), tools=("Replit Agent", "Replit AI")),
    Signature(
        "gemini",
        addresses=(
            "gemini@google.com",
            "gemini-cli@google.com",
            "218195315+gemini-cli@users.noreply.github.com",
        ),
        tools=("Gemini",),
        models=("Gemini", "Gemma"),
        variables=("GEMINI_CLI",),
    ),
    Signature("chatgpt", tools=("ChatGPT", "GPT"), models=("ChatGPT", "GPT")),
    Signature("cline", first_names=("Cline",)),
    Signature("antigravity", tools=("Antigravity",)),
    Signature(
        "amazon-q",
        addresses=("208079219+amazon-q-developer[bot]@users.noreply.github.com",),
        tools=("Amazon Q Developer", "Amazon Q", "CodeWhisperer"),
    ),
    Signature("augment", tools=("Augment Code", "Auggie")),
    Signature(
        "charlie", addresses=("charlie@charlielabs.ai",), name_endings=("charliecreates[bot]",)
    ),
    Signature("codegen", addresses=("131295404+codegen-sh[bot]@users.noreply.github.com",)),
    Signature("cody", tools=("Sourcegraph Cody",)),
    Signature(
        "continue", addresses=("noreply@continue.dev",), footers=("Generated with Continue",)
    ),
    Signature("crush", addresses=("crush@charm.land",), tools=("Crush",), variables=("CRUSH",)),
    Signature("deepseek", tools=("DeepSeek",), models=("DeepSeek",)),
    Signature("glm", models=("GLM", "ChatGLM")),
    Signature("goose", first_names=("Goose",)),
    Signature("grok", tools=("Grok",), models=("Grok",)),
    Signature("kilo", name_endings=("kilo-code-bot[bot]",), tools=("Kilo Code",)),
    Signature("kimi", first_names=("Kimi",), models=("Kimi",)),
    Signature(
        "kiro", addresses=("244629292+kiro-agent@users.noreply.github.com",), first_names=("Kiro",)
    ),
    Signature("llama", tools=("Ollama",), models=("Llama",)),
    Signature("minimax", models=("MiniMax",)),
    Signature(
        "mistral",
        addresses=("vibe@mistral.ai",),
        tools=("Mistral Vibe", "Codestral", "Devstral"),
        models=("Mistral", "Codestral", "Devstral"),
    ),
    Signature("roo", addresses=("roomote@roocode.com",), tools=("Roo Code",)),
    Signature("sweep", addresses=("187932079+sweep-ai-bot[bot]@users.noreply.github.com",)),
    Signature("tabnine", tools=("Tabnine",)),
    Signature("tembo", addresses=("208362400+tembo[bot]@users.noreply.github.com",)),
    Signature("trae", addresses=("noreply@bytedance.com",), first_names=("Trae",)),
    # An accepted review suggestion, and an editor default that also marked hand-written commits.
    Signature(
        "copilot",
        weak=True,
        addresses=("175728472+copilot@users.noreply.github.com", "copilot@github.com"),
        name_endings=("copilot-pull-request-reviewer[bot]",),
    ),
    Signature(
        "gemini",
        weak=True,
        addresses=("176961590+gemini-code-assist[bot]@users.noreply.github.com",),
        name_endings=("gemini-code-assist[bot]",),
    ),
    Signature(
        "coderabbit",
        weak=True,
        addresses=("136622811+coderabbitai[bot]@users.noreply.github.com", "noreply@coderabbit.ai"),
        name_endings=("coderabbitai[bot]",),
    ),
    Signature(
        "greptile",
        weak=True,
        addresses=("165735046+greptile-apps[bot]@users.noreply.github.com",),
        name_endings=("greptile-apps[bot]",),
    ),
    Signature(
        "ellipsis",
        weak=True,
        addresses=("65095814+ellipsis-dev[bot]@users.noreply.github.com",),
        name_endings=("ellipsis-dev[bot]",),
    ),
    Signature(
        "github-advanced-security",
        weak=True,
        addresses=("62310815+github-advanced-security[bot]@users.noreply.github.com",),
        name_endings=("github-advanced-security[bot]",),
    ),
    Signature(
        "sourcery", weak=True, addresses=("58596630+sourcery-ai[bot]@users.noreply.github.com",)
    ),
    Signature(
        "cubic", weak=True, addresses=("191113872+cubic-dev-ai[bot]@users.noreply.github.com",)
    ),
    Signature(
        "qodo",
        weak=True,
        addresses=(
            "189517486+qodo-merge-for-open-source[bot]@users.noreply.github.com",
            "151058649+qodo-code-review[bot]@users.noreply.github.com",
        ),
    ),
    Signature(
        "macroscope",
        weak=True,
        addresses=("170038800+macroscopeapp[bot]@users.noreply.github.com",),
    ),
    Signature(
        "github-code-quality",
        weak=True,
        addresses=("223894421+github-code-quality[bot]@users.noreply.github.com",),
    ),
    # This links a conversation, in which the agent may have written nothing.
    Signature("unnamed", weak=True, trailers=("Entire-Checkpoint",)),
)

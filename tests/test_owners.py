"""CODEOWNERS, where GitHub and GitLab read it differently."""

import pytest

from codeaudit.audit.owners import CodeOwners

GITHUB, GITLAB = [".github/CODEOWNERS"], [".gitlab-ci.yml"]


@pytest.mark.parametrize(
    ("forge", "text", "path", "owners"),
    [
        (GITHUB, "/app/[slug]/page.tsx @a", "app/[slug]/page.tsx", "@a"),
        ([], "/app/[slug]/ @a", "app/[slug]/page.tsx", "@a"),
        (GITHUB, "/app/\\[slug\\]/ @a", "app/[slug]/page.tsx", "@a"),
        (GITHUB, "[slug] @a", "app/[slug]/page.tsx", "@a"),
        (GITHUB, "/app/[slug]/ @a", "app/s/page.tsx", ""),
        (GITHUB, "lib/db/ @a", "src/lib/db/a.py", ""),
        (GITHUB, "* @a\n!*.py", "a.py", "@a"),
        (GITLAB, "lib/db/ @a", "src/lib/db/a.py", "@a"),
        (GITLAB, "/lib/db/ @a", "src/lib/db/a.py", ""),
        (GITLAB, "docs/* @a", "src/docs/a.py", "@a"),
        (GITLAB, "docs/* @a", "src/docs/deep/a.py", ""),
        ([], "* @a\n!*.py\na.py @b\n[Other]\n*.py @c", "a.py", "@c"),
        ([], "[Docs]\n* @a\n[Db]\n* @b\n[DOCS]\n*.py @c", "a.py", "@c @b"),
    ],
)
def test_each_forge_s_own_rules_apply(forge, text, path, owners):
    assert " ".join(CodeOwners(f"{text}\n", forge).of(path)) == owners

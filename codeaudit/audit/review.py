"""The review queue: files with AI-written code, the most sensitive first and tests last."""

from collections.abc import Mapping, Sequence

from codeaudit.audit.inspection import Called
from codeaudit.audit.topics import all_topics
from codeaudit.config.schema import Topic
from codeaudit.core.changes import to_lines, to_ranges
from codeaudit.core.findings import Group, Status
from codeaudit.core.shares import Review, count_lines
from codeaudit.languages.registry import is_test_path

_TESTS = "tests"


def review_queue(
    files: Mapping[str, list[Group]], called: Called, configured: Sequence[Topic]
) -> list[Review]:
    topics = all_topics(configured)
    ranks = {topic.name: rank for rank, topic in enumerate(topics)}
    queue = []
    for path, groups in files.items():
        if not (own := [g for g in groups if g.status in (Status.UNDECLARED, Status.DECLARED)]):
            continue
        calls = [its for group in own if (its := called[path, group.ranges[0]]) is not None]
        touched = {name for its in calls for name in its}
        found = [topic.name for topic in topics if topic.name in touched or topic.match(path)]
        # Imports and comments alone touch nothing, wherever they are, and come after all code.
        names = tuple(name for name in found if name != _TESTS and calls)
        is_test = _TESTS in found if _TESTS in ranks else is_test_path(path)
        # Without a topic a file comes last in any repository, whatever that one configures.
        rank = ranks[names[0]] - len(ranks) if names else int(not calls)
        lines = count_lines(own)
        ranges = to_ranges(sorted(to_lines(span for group in own for span in group.ranges)))
        queue.append(Review(path, names, is_test, lines.inferred, rank, lines.declared, ranges))
    return sorted(queue, key=lambda review: review.order)

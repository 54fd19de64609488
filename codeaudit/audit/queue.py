"""The review queue: files with findings, the most sensitive first and tests last."""

from collections.abc import Iterable, Sequence

from codeaudit.audit.records import Record
from codeaudit.audit.topics import BUILT_IN, TESTS, Topic
from codeaudit.core.results import Status
from codeaudit.core.shares import Review
from codeaudit.languages.imports import dotted


def review_queue(records: Iterable[Record], configured: Sequence[Topic]) -> list[Review]:
    """A configured topic comes before the built-in ones, and replaces one of the same name."""
    by_name = {topic.name: topic for topic in configured}
    for topic in (*BUILT_IN, TESTS):
        by_name.setdefault(topic.name, topic)
    topics = [(topic, list(map(dotted, topic.imports))) for topic in by_name.values()]
    ranks = {name: rank for rank, name in enumerate(by_name)}
    queue = []
    for record in records:
        if lines := sum(g.lines for g in record.groups if g.status is Status.UNDECLARED):
            imports = " ".join(record.imports)
            found = [
                topic.name
                for topic, modules in topics
                if any(module in imports for module in modules) or topic.match(record.path)
            ]
            names = tuple(name for name in found if name != TESTS.name)
            # Without a topic a file comes last in any repository, whatever that one configures.
            rank = ranks[names[0]] - len(ranks) if names else 0
            queue.append(Review(record.path, names, TESTS.name in found, lines, rank))
    return sorted(queue, key=lambda review: review.order)

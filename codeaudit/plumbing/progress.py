"""How long-running work tells its caller about progress, without printing."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Step = TypeVar("Step")


class Progress(Protocol):
    def __call__(self, steps: Iterable[Step], total: int, description: str) -> Iterable[Step]: ...


def silent(steps: Iterable[Step], total: int, description: str) -> Iterable[Step]:
    return steps

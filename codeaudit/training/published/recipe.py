"""The paper's methods and their settings. Importing this costs nothing."""

from dataclasses import dataclass
from enum import StrEnum


class Terms(StrEnum):
    """What is counted in a group."""

    NESTED = "nested"
    """A parent's type, with a child's type and whole subtree."""
    COMPRESSED = "compressed"
    """The two types alone."""
    ENCODED_NODES = "encoded-nodes"
    ENCODED_BIGRAMS = "encoded-bigrams"


@dataclass(frozen=True, slots=True)
class Method:
    terms: tuple[Terms, ...]
    discretized: bool = False

    @property
    def needs_encoder(self) -> bool:
        return bool({Terms.ENCODED_NODES, Terms.ENCODED_BIGRAMS}.intersection(self.terms))


METHODS = {
    "layout": Method(()),
    "nb-f": Method((Terms.NESTED,)),
    "cnb-f": Method((Terms.COMPRESSED,)),
    "ewd-nb-f": Method((Terms.NESTED,), discretized=True),
    "cbn": Method((Terms.ENCODED_NODES,)),
    "ewd-cbnb-cm": Method((Terms.ENCODED_BIGRAMS,), discretized=True),
    "ewd-nb-f+ewd-cbnb-cm": Method((Terms.NESTED, Terms.ENCODED_BIGRAMS), discretized=True),
}
CLASSIFIERS = ("catboost", "lightgbm", "xgboost", "random-forest")
RECIPE_NAME = "recipe.json"
"""The member that tells a model of these methods from one that can scan."""


@dataclass(frozen=True, slots=True)
class Recipe:
    method: str
    classifier: str = "catboost"
    group_lines: int | None = None
    """None for the groups that a scan cuts."""
    bin_width: int = 3000
    encoder: str = "microsoft/codebert-base"

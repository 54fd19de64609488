"""Probability curvature under a surrogate language model: a second opinion, never a verdict.

`settings`, `passages`, `percentiles` and `engine` import no torch until there is code to measure.
"""

"""Probability curvature under a surrogate language model: a second opinion, never a verdict.

`settings` and `passages` import no torch, so a run can use them before there is code to measure.
"""

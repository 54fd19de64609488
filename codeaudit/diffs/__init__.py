"""From the two sides of a change to its new code."""

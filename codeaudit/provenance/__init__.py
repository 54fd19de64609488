"""Which commit wrote each line, and what its author declared. Nothing here scores code."""

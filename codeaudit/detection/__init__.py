"""From code groups to scores, flags and reasons."""

"""The schema of the settings, and where a run takes them from."""

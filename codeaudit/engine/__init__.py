"""From changes to results: the pipeline that every command runs."""

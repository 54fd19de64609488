"""Git's hooks and the GitHub Action."""

"""The logic of the GitHub Action; action.yml only installs and starts it."""

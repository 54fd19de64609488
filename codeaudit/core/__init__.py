"""The data that passes between the stages. Nothing here does any work."""

"""The first-day checks of a project."""

"""A project folder turned into settings and agents."""

"""Checks the manual's links and builds its site: `make docs`."""

"""Runs a plan: scheduling, approval and the answer."""

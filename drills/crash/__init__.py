"""Kills a working center again and again, and checks its effects against the target's own ledger."""

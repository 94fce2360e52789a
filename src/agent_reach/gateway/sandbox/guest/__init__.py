"""Copied into the sandbox and run there, so it imports nothing of Agent-Reach. Nothing outside trusts what it says."""

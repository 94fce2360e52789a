"""Deadline, back-off, retry budget, breaker, rate limit and queue, for every call that leaves the runtime."""

"""What processes use of the machine."""

import asyncio
import sys
import time


async def percent_of_core(seconds):
    """Of all this process's threads, while the caller sleeps."""
    cpu, wall = time.process_time(), time.perf_counter()
    await asyncio.sleep(seconds)
    return 100 * (time.process_time() - cpu) / (time.perf_counter() - wall)


def peak_bytes(usage):
    """From `getrusage` or `wait4`. A child's peak starts from its parent's size, so keep the parent small."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)

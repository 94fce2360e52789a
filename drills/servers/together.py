"""Starting several servers at once, and leaving none behind."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def together(*servers):
    started = []

    def start(server):
        server.__enter__()
        started.append(server)

    try:
        with ThreadPoolExecutor(len(servers)) as pool:  # leaving it waits for those still starting
            list(pool.map(start, servers))
        yield servers
    finally:
        with ThreadPoolExecutor(len(servers)) as pool:
            list(pool.map(lambda server: server.__exit__(), started))


def interrupt_once(numbers=(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)):
    """The first Ctrl-C, SIGTERM or hang-up raises `KeyboardInterrupt`. Later ones cannot cut the cleaning up short."""

    def interrupt(*_):
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)

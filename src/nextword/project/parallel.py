"""Working on a few batches at once, in order and in bounded memory."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from itertools import islice

WORKERS = min(4, os.cpu_count() or 1)
BATCHES_BEFORE_PROCESSES = 8  # a small job is done before they could start


def map_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """For work that lets go of the interpreter, as Arrow's does."""
    return _map(futures.ThreadPoolExecutor(WORKERS), work, items)


def map_in_processes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    from multiprocessing import get_context

    rest = iter(items)
    yield from map(work, islice(rest, BATCHES_BEFORE_PROCESSES))
    pool = futures.ProcessPoolExecutor(WORKERS, get_context("spawn"), _start_worker, (os.getpid(),))
    yield from _map(pool, work, rest)


def end_with(parent: int) -> None:
    """Stop this process when its parent is gone, however that went."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    end_with(parent)


def _map[Item, Result](
    pool: futures.Executor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Unlike `pool.map`, this does not read all the items first."""
    with pool:
        pending: deque[futures.Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * WORKERS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

"""Where a command's batches run: on this machine's cores, or on a Dask cluster."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from lowvq.errors import LowvqError, UsageError, extra
from lowvq.recognition.batch import Inline, Local, cores

CONNECT_SECONDS = 10
MOST_ON_WINDOWS = 61  # the workers that ProcessPoolExecutor can wait for there


def executor_for(jobs: int | None, scheduler: str | None, warm_up: Callable[[], object]) -> AbstractContextManager:
    """`warm_up` compiles or loads the kernels, once, for local workers to inherit."""
    if scheduler is not None:
        if jobs is not None:
            raise UsageError("--jobs counts this machine's workers; leave it out with --scheduler")
        return _cluster(scheduler)
    count = min(jobs or cores(), MOST_ON_WINDOWS) if sys.platform == "win32" else jobs or cores()
    return _processes(count, warm_up) if count > 1 else Inline()


class _OnDemand(Local):
    """Starts its processes with the first task. Threads would queue for the GIL on small files."""

    def __init__(self, count: int, warm_up: Callable[[], object]) -> None:
        self._count, self._warm_up = count, warm_up
        self._pool: Executor | None = None

    def submit(self, function: Callable, /, *args: Any, **kwargs: Any) -> Future:
        if self._pool is None:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            self._warm_up()
            gc.freeze()  # or each worker's collector copies every page that it shares
            context = get_context("fork" if sys.platform == "linux" else "spawn")
            self._pool = ProcessPoolExecutor(self._count, context, _serve_parent)
        return self._pool.submit(function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, even in the middle of a long file."""
    from multiprocessing import parent_process

    def end_with_parent(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, args=(parent_process(),), daemon=True).start()


@contextmanager
def _processes(count: int, warm_up: Callable[[], object]) -> Iterator[Executor]:
    pool = _OnDemand(count, warm_up)
    try:
        yield pool
    except BrokenExecutor as error:
        raise LowvqError("a worker process was killed, perhaps for want of memory; try --jobs 1") from error
    pool.shutdown()  # only on success: after a failure, nothing is worth waiting for


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    with extra("cluster"):
        from distributed import Client, KilledWorker
    for name in "distributed", "distributed.client":  # their logs repeat our messages, with tracebacks
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LowvqError(f"{address}: cannot reach a Dask scheduler ({error})") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("%s: waiting for a worker to join", address)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise LowvqError(f"{address}: workers kept dying on the same files") from error
        except ImportError as error:
            raise LowvqError(f"{address}: install the same lowvq on every worker ({error})") from error
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise LowvqError(f"{address}: lost the connection to the scheduler") from error

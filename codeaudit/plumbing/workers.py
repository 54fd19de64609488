"""Spread independent jobs over processes."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from codeaudit.core.errors import CodeauditError

Job = TypeVar("Job")
Result = TypeVar("Result")

# A forked worker has the imports already. From 3.14 on, Python would start each one afresh.
_START_METHOD = "fork" if sys.platform == "linux" else None
# Windows cannot wait for more processes at once.
_MAX_WORKERS = 61 if sys.platform == "win32" else sys.maxsize


class WorkerDiedError(CodeauditError):
    """A worker process ended without a result."""


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_jobs(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Iterator[Result]:
    """Results come in the order of the jobs. A single job or worker runs in this process."""
    workers = min(workers, len(jobs))
    if workers < 2:
        yield from map(work, jobs)
    elif pool := _kept_pool.get():
        yield from pool.run(work, jobs, workers)
    else:
        yield from _run_in_pool(work, jobs, workers)


@contextmanager
def kept_workers() -> Iterator[None]:
    """Let the calls of `run_jobs` in this block share their processes.

    A worker that is forked early does not start with all the results that its parent gathers.
    """
    with closing(_Pool()) as pool:
        token = _kept_pool.set(pool)
        try:
            yield
        finally:
            _kept_pool.reset(token)


def run_apart(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[Result | WorkerDiedError]:
    """Like `run_jobs`, but a job that kills its worker costs only its own result."""
    done, alone = 0, False
    while done < len(jobs):
        batch = jobs[done : done + 1] if alone else jobs[done:]
        try:
            for result in _run_in_pool(work, batch, min(workers, len(batch))):
                done += 1
                yield result
            alone = False
        except WorkerDiedError as error:
            # A pool does not say whose worker died, so the next job is tried on its own.
            if alone:
                done += 1
                yield error
            alone = not alone


def _run_in_pool(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[Result]:
    with closing(_Pool()) as pool:
        yield from pool.run(work, jobs, workers)


class _Pool:
    """Its processes start with the first jobs, and start anew if later ones need more."""

    def __init__(self) -> None:
        self._resources, self._size = ExitStack(), 0

    def run(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
    ) -> Iterator[Result]:
        from concurrent.futures.process import BrokenProcessPool
        from multiprocessing import active_children

        if workers > self._size:
            self._start(workers)
        try:
            with _interrupt_deferred():
                pending = deque(self._executor.submit(work, job) for job in jobs)
            while pending:
                yield pending.popleft().result()
        except BaseException as error:
            for worker in set(active_children()) - self._others:
                worker.kill()
            self.close()
            if isinstance(error, BrokenProcessPool):
                raise WorkerDiedError(
                    "a worker process died, perhaps for lack of memory: try fewer --jobs"
                ) from error
            raise

    def close(self) -> None:
        self._size = 0
        self._resources.close()

    def _start(self, workers: int) -> None:
        from concurrent.futures.process import ProcessPoolExecutor
        from multiprocessing import active_children, get_context

        from codeaudit.plumbing.scratch import scratch_folder

        self.close()
        self._others = set(active_children())
        # A killed worker cannot remove its temporary files, so they go where this process can.
        scratch = self._resources.enter_context(scratch_folder())
        executor = ProcessPoolExecutor(
            min(workers, _MAX_WORKERS), get_context(_START_METHOD), _follow_parent, (str(scratch),)
        )
        self._executor, self._size = self._resources.enter_context(executor), workers


_kept_pool: ContextVar[_Pool | None] = ContextVar("kept_pool", default=None)


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Python swallows a Ctrl-C that arrives in its own handlers around a fork."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received = []
    usual = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if received:
        signal.raise_signal(signal.SIGINT)


def _follow_parent(scratch: str) -> None:
    # Ctrl-C is left to the parent. SIG_IGN would do that too, but git would inherit it.
    signal.signal(signal.SIGINT, lambda *_: None)
    _kept_pool.set(None)
    watch_parent(scratch, lambda: os._exit(1))


def watch_parent(scratch: str, end: Callable[[], None]) -> None:
    """Keep a worker's temporary files in `scratch`, and call `end` when its parent dies."""
    import tempfile
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            end()

    tempfile.tempdir = scratch
    threading.Thread(target=wait, daemon=True).start()

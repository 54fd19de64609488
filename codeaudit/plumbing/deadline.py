"""Run work against the clock. It gets a process of its own, as a parser cannot be interrupted."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import TypeVar

from codeaudit.core.errors import CodeauditError
from codeaudit.plumbing.scratch import scratch_folder
from codeaudit.plumbing.workers import watch_parent

Result = TypeVar("Result")


def latest_within(
    stages: Callable[[], Iterator[Result]], seconds: float, for_first: float
) -> Result | None:
    """Return the last result that `stages` yields in time. The first has a limit of its own."""
    if not hasattr(os, "fork"):
        return _latest_in_thread(stages, seconds, for_first)
    start, latest = time.monotonic(), None
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    with scratch_folder() as scratch:
        worker = context.Process(target=_work, args=(stages, sender, str(scratch)))
        worker.start()
        sender.close()
        try:
            limit = for_first
            while (left := start + limit - time.monotonic()) > 0 and receiver.poll(left):
                if isinstance(message := receiver.recv(), Exception):
                    raise message
                if message is None:
                    break
                latest, limit = message, seconds
        except EOFError as error:
            raise CodeauditError("the scan died, perhaps for lack of memory") from error
        finally:
            assert worker.pid
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)
            worker.kill()
            worker.join()
    return latest


def _work(stages: Callable[[], Iterator[object]], sender: Connection, scratch: str) -> None:
    # In one group and one scratch folder, all that the work starts or writes can end with it.
    os.setpgid(0, 0)
    watch_parent(scratch, lambda: os.killpg(os.getpid(), signal.SIGKILL))
    try:
        for result in stages():
            sender.send(result)
        sender.send(None)
    except Exception as error:
        sender.send(error)


def _latest_in_thread(
    stages: Callable[[], Iterator[Result]], seconds: float, for_first: float
) -> Result | None:
    """Windows cannot fork. A thread cannot be stopped either, but it ends with the process."""
    start = time.monotonic()
    results: list[Result] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            for result in stages():
                if not results or time.monotonic() < start + seconds:
                    results.append(result)
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive() and time.monotonic() < start + (seconds if results else for_first):
        thread.join(0.01)
    if errors:
        raise errors[0]
    return results[-1] if results else None

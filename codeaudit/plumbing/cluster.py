"""Run jobs on a Dask cluster, which hands a dead worker's jobs to another."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, KilledWorker

from codeaudit.core.errors import CodeauditError
from codeaudit.plumbing.workers import Job, Result, WorkerDiedError

_CONNECT_SECONDS = 15
_POLL_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 120


def run_on_cluster(
    work: Callable[[Job], Result], jobs: Sequence[Job], address: str
) -> Iterator[Result | WorkerDiedError]:
    """Results come in the order of the jobs."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise CodeauditError(f"cannot reach the Dask scheduler: {error}") from error
    with client:
        # Keys show up in the cluster's logs, so they say nothing about the job.
        keys = (f"codeaudit-{uuid.uuid4().hex}" for _ in jobs)
        futures = [client.submit(work, job, key=key) for job, key in zip(jobs, keys, strict=True)]
        try:
            for future in futures:
                yield _outcome(client, future)
                future.release()
        except (CancelledError, OSError) as error:
            raise CodeauditError(
                "the cluster lost its scheduler or all its workers: run the audit again to resume"
            ) from error


def _outcome(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=_POLL_SECONDS)
        except KilledWorker:
            return WorkerDiedError("every worker that took it up died, perhaps for lack of memory")
        except TimeoutError:
            client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)

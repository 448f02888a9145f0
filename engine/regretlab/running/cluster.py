"""Bundles on a Dask cluster. Rows come back to this process, so workers need no shared disk."""

import pickle
import sys
import threading
import time
import warnings
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any

import regretlab
import regretlab_kernels
from regretlab.catalogue import INSTANCES, POLICIES
from regretlab.catalogue.entries import Entry
from regretlab.common.messages import brief
from regretlab.errors import RegretlabError
from regretlab.play.control import Control, interruptibly
from regretlab.running.bundles import Bundle, Outcome
from regretlab.running.progress import Progress
from regretlab.running.work import Work

try:
    import cloudpickle
    import distributed
except ImportError:
    raise RegretlabError('a cluster needs Dask: pip install "regretlab[cluster]"') from None

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2.0


class Cluster:
    compiling = False  # Workers do not report whether they are compiling.

    def __init__(self, client: Any, address: str | None, progress: Progress) -> None:
        if client is not None and not isinstance(client, distributed.Client):
            raise RegretlabError(
                f"client = {brief(client)}: it should be a distributed.Client; give an address "
                "as scheduler"
            )
        self._owns_client = client is None
        self._client: Any = _connect(address) if self._owns_client else client
        scheduler = getattr(self._client, "scheduler", None)
        self._address = scheduler.address if scheduler else address
        self._progress = progress
        self._versions = _versions()
        self._bundles: dict[Any, Bundle] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._sent: dict[int, Any] = {}
        self._threads, self._counted_at = -1, -_RECOUNT_SECONDS

    @property
    def threads(self) -> int:
        """The workers' threads. They are counted again now and then, since workers come and go."""
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            before, self._threads = self._threads, sum(self._call(self._client.nthreads).values())
            self._counted_at = time.monotonic()
            if before and not self._threads:
                self._progress.say(f"Waiting for workers to join {self._address}")
        return max(1, self._threads)

    @property
    def cores(self) -> float:
        return self.threads

    def submit(self, bundle: Bundle) -> None:
        stripped, entries = [], []
        for work in bundle.work:
            cell = work.task.cell
            entries.append([self._by_reference(cell.instance), self._by_reference(cell.policy)])
            stripped.append(_with_entries(work, None, None))
        arguments = replace(bundle, work=tuple(stripped)), entries, self._versions
        future = self._call(self._client.submit, _perform, *arguments, pure=False)
        self._bundles[future] = bundle
        future.add_done_callback(self._finished.put)

    def collect(self, timeout: float) -> tuple[Bundle, Outcome] | None:
        self._check_connection()
        try:
            future = self._finished.get(timeout=timeout)
        except Empty:
            return None
        outcome = self._call(future.result)
        bundle = self._bundles.pop(future)
        future.release()
        return bundle, outcome

    def partly_done(self) -> float:
        return 0.0

    def close(self) -> None:
        for future in (*self._bundles, *self._sent.values()):
            future.release()
        if self._owns_client:
            # A scheduler that is gone must not hold up the exit.
            closing = threading.Thread(target=self._client.close, daemon=True)
            closing.start()
            closing.join(timeout=1)

    def _by_reference(self, entry: Entry) -> Any:
        """A table or a plug-in is sent once, as a task that can be redone if its worker dies."""
        if id(entry) not in self._sent and entry.attachments():
            sent = _Pickled(cloudpickle.dumps(entry), _python()) if entry.is_users_code else entry
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._sent[id(entry)] = self._call(self._client.submit, _same, sent, pure=False)
        return self._sent.get(id(entry), entry)

    def _call(self, call: Any, *arguments: Any, **options: Any) -> Any:
        self._check_connection()
        try:
            return call(*arguments, **options)
        except distributed.KilledWorker as error:
            raise RegretlabError(
                "one task was running on several workers when they died; give the workers more "
                "memory or time, and run the same command again"
            ) from error
        except (OSError, CancelledError) as error:
            raise self._lost() from error
        except (ImportError, pickle.UnpicklingError, RuntimeError) as error:
            raise RegretlabError(
                f"the cluster could not run a task ({str(error).partition(chr(10))[0]}); install "
                "the same Python, Dask and regretlab on the scheduler and on every worker"
            ) from error

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> RegretlabError:
        return RegretlabError(
            f"the Dask scheduler at {self._address} was lost. Finished tasks are kept; start it "
            "again and run the same command"
        )


def _connect(address: str | None) -> Any:
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RegretlabError(
            f"cannot reach a Dask scheduler at {address}: {error}. Start one with `dask "
            "scheduler`, and give the address that it prints"
        ) from error


def _versions() -> dict[str, object]:
    entries: dict[str, type[Entry]] = {**INSTANCES, **POLICIES}
    return {
        "regretlab": regretlab.__version__,
        "the kernels": regretlab_kernels.VERSION,
        **{f"the kernel of {name}": entry.version for name, entry in entries.items()},
    }


def _same(entry: Any) -> Any:
    return entry


def _python() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


@dataclass
class _Pickled:
    """An entry with a user's code. Its bytecode can crash another version of Python."""

    content: bytes
    python: str

    @cached_property
    def entry(self) -> Entry:
        if _python() != self.python:
            raise RegretlabError(
                f"the worker at {distributed.get_worker().address} has Python {_python()}, and "
                f"this machine has {self.python}; a plug-in needs the same version of Python on "
                "every worker"
            )
        return pickle.loads(self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that has loaded the entry must pass only the bytes to other workers."""
        return _Pickled, (self.content, self.python)


def _with_entries(work: Work, instance: Any, policy: Any) -> Work:
    instance, policy = (e.entry if isinstance(e, _Pickled) else e for e in (instance, policy))
    cell = replace(work.task.cell, instance=instance, policy=policy)
    return replace(work, task=replace(work.task, cell=cell))


def _perform(bundle: Bundle, entries: list[list[Any]], versions: dict[str, object]) -> Outcome:
    """On a worker. Each bundle checks the versions, since a worker can join at any time."""
    worker, here = distributed.get_worker(), _versions()
    for name, wanted in versions.items():
        if here.get(name) != wanted:
            raise RegretlabError(
                f"the worker at {worker.address} has version {here.get(name)} of {name}, and this "
                f"machine has {wanted}; install the same regretlab on every worker"
            )
    work = (_with_entries(each, *pair) for each, pair in zip(bundle.work, entries, strict=True))
    state = worker.state.tasks[worker.get_current_task()]

    def watch(control: Control) -> None:
        # Dask cannot interrupt a bundle, and a bundle that nobody waits for may have hours to go.
        if state.state == "cancelled":
            control.stop()

    return interruptibly(replace(bundle, work=tuple(work)).perform, watch)

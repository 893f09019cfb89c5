"""The time and memory of this process and of its database's backends. For Linux."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lsmdb.db.connect import connect

_BACKENDS = "select pid from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"


class Meter:
    """Looks at the others ten times a second, since backends come and go."""

    def __init__(self) -> None:
        self._db, self._lock, self._ended = connect(), threading.Lock(), threading.Event()
        self._cpu: dict[int, float] = {}
        self._peaks, self._watching_s, self._start = [0.0] * 2, 0.0, (0.0, 0.0)
        self.lap()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def lap(self) -> list[float]:
        """Since the last call: wall and CPU seconds, and the two peaks in GB. Then GB on disk."""
        self._look()
        [(size,)] = self._db.execute("select pg_database_size(current_database())")
        with self._lock:
            now = time.perf_counter(), sum(self._cpu.values()) - self._watching_s
            costs = [now[0] - self._start[0], now[1] - self._start[1], *self._peaks, size / 1e9]
            self._peaks, self._start = [0.0] * 2, now
            Path("/proc/self/clear_refs").write_text("5")  # the peak of memory
        return costs

    def close(self) -> None:
        self._ended.set()
        self._thread.join()
        self._db.close()

    def _watch(self) -> None:
        while not self._ended.wait(0.1):
            self._look()
            self._watching_s = time.thread_time()

    def _look(self) -> None:
        with self._lock:
            backends = [pid for (pid,) in self._db.execute(_BACKENDS)]
            for kind, pids in enumerate([[os.getpid()], backends]):
                for pid in pids:
                    with suppress(psutil.Error, OSError, IndexError):  # it has ended
                        self._cpu[pid] = sum(psutil.Process(pid).cpu_times()[:2])
                        self._peaks[kind] = max(self._peaks[kind], _peak_gb(pid))


def _peak_gb(pid: int) -> float:
    """A backend's includes the shared buffers that it has touched."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9

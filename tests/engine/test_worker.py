import os
import queue
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from workbench.core.errors import InputError
from workbench.engine.worker import FINAL_KINDS, Call, Task, Workers


def talk(progress):
    progress.update(0.5, "half")
    progress.warn("careful")
    progress.publish([1])
    return "PySide6" in sys.modules


def echo(value, progress):
    return value


def pid(progress):
    return os.getpid()


def endless(polite, progress):
    progress.publish(os.getpid())
    while True:
        time.sleep(0.01)
        if polite:
            progress.check()


def fail(error, progress):
    raise error


@pytest.fixture(scope="module")
def workers():
    pool = Workers()
    yield pool
    pool.close()
    assert pool.pids() == []


def submit(lane, work):
    reports = queue.SimpleQueue()
    task = Task(work, lambda *report: reports.put(report))
    lane.submit(task)
    return task, lambda: reports.get(timeout=60)


def outcome(lane, work):
    _, receive = submit(lane, work)
    return next(report for report in iter(receive, None) if report[0] in FINAL_KINDS)


def test_large_values_cross_in_pieces_and_arrive_whole(workers):
    grid = np.random.default_rng(0).normal(size=(500, 300))
    arrays = [grid, grid.T, grid[::2], grid[:0], np.array(2.0), np.array(["é", "ab"])]
    plain = [b"x" * 600_000, "é" * 400_000, [str(n) for n in range(50_000)]]
    kind, (back, same) = outcome(workers.long, Call(echo, (arrays, plain)))
    assert (kind, same) == ("done", plain)
    for got, sent in zip(back, arrays, strict=True):
        np.testing.assert_array_equal(got, sent, strict=True)
        assert got.flags.writeable


class Slow:
    """Takes 10 ms to pickle."""

    def __reduce__(self):
        time.sleep(0.01)
        return str, ("x" * 10_000,)


def test_a_job_that_is_cancelled_while_it_is_pickled_keeps_the_process(workers):
    before = outcome(workers.long, pid)
    task, receive = submit(workers.long, Call(echo, [Slow() for _ in range(50)]))
    time.sleep(0.05)
    task.cancel(0)
    assert receive() == ("cancelled", None)
    assert outcome(workers.long, pid) == before


def test_a_job_reports_in_order_from_a_process_without_qt(workers):
    _, receive = submit(workers.long, talk)
    expected = [("progress", (0.5, "half")), ("warning", "careful"), ("partial", [1])]
    assert [receive() for _ in range(4)] == [*expected, ("done", False)]


def test_errors_are_reported_and_the_process_is_reused(workers):
    first = outcome(workers.long, pid)
    assert outcome(workers.long, Call(fail, InputError("bad file"))) == ("error", "bad file")
    kind, trace = outcome(workers.long, Call(fail, KeyError("oops")))
    assert (kind, trace.splitlines()[-1]) == ("fault", "KeyError: 'oops'")
    assert outcome(workers.long, pid) == first


def test_a_job_that_cannot_be_pickled_is_a_fault(workers):
    assert outcome(workers.long, lambda progress: 1)[0] == "fault"


@pytest.mark.parametrize("polite", [True, False])
def test_cancel_stops_any_job_and_kills_only_a_deaf_one(workers, polite):
    task, receive = submit(workers.long, Call(endless, polite))
    _, running = receive()
    assert outcome(workers.quick, pid)[1] != running  # and it did not wait for the long job
    task.cancel(grace_s=30 if polite else 0.1)
    assert receive() == ("cancelled", None)
    assert (outcome(workers.long, pid)[1] == running) == polite


def test_a_killed_worker_is_reported_and_restarted(workers):
    _, receive = submit(workers.long, Call(endless, True))
    psutil.Process(receive()[1]).kill()
    kind, text = receive()
    assert kind == "error"
    assert "restarted" in text
    assert outcome(workers.long, pid)[0] == "done"


PARENT = """
import time
from workbench.engine.worker import Call, Task, Workers
from tests.engine.test_worker import endless
work = Call(endless, False)
Workers().long.submit(Task(work, lambda kind, value: print(value, flush=True)))
time.sleep(60)
"""


def test_a_busy_worker_exits_when_its_parent_is_killed(pytestconfig):
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=pytestconfig.rootpath) as parent:
        assert psutil.pid_exists(int(parent.stdout.readline()))
        parent.kill()
        # The output ends only when every process that inherited it is gone.
        assert parent.communicate(timeout=20)[0] == b""

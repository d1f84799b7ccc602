import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from workbench.core import processes
from workbench.core.errors import Cancelled, InputError
from workbench.core.processes import MANY, process_map
from workbench.core.progress import SILENT, Progress

CALLER = os.getpid()


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(processes, "core_count", lambda: 2)


@pytest.fixture
def as_ours(monkeypatch):
    """Lets this file's functions go to helpers."""
    monkeypatch.setattr(processes, "_LIBRARIES", {*processes._LIBRARIES, "tests"})


def shared(caller, sign, in_helper, item, progress):
    """The caller holds back until a helper has come to its second message, or to `in_helper`."""
    if os.getpid() == caller:
        while not sign.exists():
            progress.check()
            time.sleep(0.01)
    elif in_helper or item > MANY // 2:
        sign.with_suffix(".new").write_text(str(os.getpid()))
        sign.with_suffix(".new").replace(sign)
        if in_helper:
            in_helper()
    progress.warn(f"about {item}")
    return item, os.getpid()


def run(tmp_path, in_helper=None, progress=None):
    work = partial(shared, CALLER, tmp_path / "sign", in_helper)
    return process_map(work, range(MANY), progress or SILENT.muted())


def refuse(item, _):
    if item == 7:
        raise InputError("seven")


def where(*_):
    time.sleep(0.01)
    return os.getpid()


def test_a_helper_takes_its_share_and_the_order_holds(as_ours, tmp_path):
    reported, warnings = [], []
    progress = Progress(lambda fraction, _: reported.append(fraction), warnings.append)
    items, pids = zip(*run(tmp_path, progress=progress), strict=True)
    assert items == tuple(range(MANY)) and len(set(pids)) == 2
    assert warnings == [f"about {item}" for item in items]
    assert reported == sorted(reported)


def test_the_caller_does_what_a_dead_helper_left(as_ours, tmp_path):
    assert run(tmp_path, partial(os._exit, 9)) == [(item, CALLER) for item in range(MANY)]


def test_an_error_is_the_callers_own(as_ours):
    with pytest.raises(InputError, match="seven"):
        process_map(refuse, range(MANY), SILENT)


def test_cancelling_ends_a_busy_helper(as_ours, tmp_path):
    sign = tmp_path / "sign"
    with pytest.raises(Cancelled):
        run(tmp_path, partial(time.sleep, 200), Progress(is_cancelled=sign.exists))
    assert not psutil.pid_exists(int(sign.read_text()))


def test_a_users_code_and_a_small_batch_start_no_helper(monkeypatch):
    monkeypatch.setattr(processes, "_Batch", None)
    for work in (where, lambda *_: os.getpid(), partial(where, Progress(warn=where))):
        assert set(process_map(work, range(MANY), SILENT)) == {CALLER}
    assert process_map(slice, [1, 2], SILENT)[1].start == 2


SCRIPT = """
import sys, time, pathlib, functools
from workbench.core import processes
from tests.core.test_processes import SILENT, os, shared
print("began", flush=True)
processes.core_count, processes._can_leave = lambda: 2, lambda work: True
stall = functools.partial(time.sleep, 200)
work = functools.partial(shared, os.getpid(), pathlib.Path(sys.argv[1]), stall)
processes.process_map(work, range(50), SILENT.muted())
stall()
"""


def test_a_script_needs_no_guard_and_its_busy_helper_ends_when_it_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    sign, variables = tmp_path / "sign", os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, script, sign]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as parent:
        while not sign.exists():
            assert parent.poll() is None
            time.sleep(0.05)
        helper = psutil.Process(int(sign.read_text()))
        parent.kill()
        assert parent.stdout.read() == "began\n"
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while helper.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)

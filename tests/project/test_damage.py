import multiprocessing
import sys
import time

import pytest

from tests.project.fuzz import fuzz_stored
from workbench.core.atomic import atomic_write, sweep


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_wrong_contents_give_a_result_or_one_line(tmp_path):
    for _, tried, refused, _ in fuzz_stored(tmp_path, 12, ["good-only", "squeak-rattle-gmm"]):
        assert 0 < refused <= tried


def write_for_ever(path):
    with atomic_write(path) as partial:
        partial.write_text("half")
        time.sleep(100)


@pytest.mark.skipif(sys.platform != "linux", reason="kills a fork, which needs Linux")
def test_only_a_dead_writers_file_is_swept_away(tmp_path):
    (path := tmp_path / "report.pdf").write_text("whole")
    writer = multiprocessing.get_context("fork").Process(target=write_for_ever, args=[path])
    writer.start()
    while not any(tmp_path.glob(".partial-*")):
        time.sleep(0.01)
    sweep()
    left = len(list(tmp_path.iterdir()))
    writer.kill()
    writer.join()
    sweep()
    assert left == 2 and list(tmp_path.iterdir()) == [path] and path.read_text() == "whole"


@pytest.mark.skipif(sys.platform != "linux", reason="kills a fork, which needs Linux")
def test_killing_the_window_loses_nothing_and_leaves_nothing(tmp_path):
    from tests.kills import kill_many

    found = kill_many(tmp_path, 2)
    assert found["edits"] > 0
    assert not any(found[name] for name in ("lost", "left behind", "strays", "errors"))

import threading
import time

import pytest

from workbench.core import parallel
from workbench.core.errors import Cancelled
from workbench.core.parallel import core_count, parallel_map
from workbench.core.progress import Progress


@pytest.mark.parametrize("size", [0, 1, 8, 9, 10, 200, 5000])
@pytest.mark.parametrize("cores", [1, 2, 16])
def test_every_item_is_done_once_and_in_order(monkeypatch, size, cores):
    monkeypatch.setattr(parallel, "core_count", lambda: cores)
    done, reported = [], []
    progress = Progress(on_update=lambda fraction, _: reported.append(fraction))
    results = parallel_map(lambda n: done.append(n) or -n, range(size), progress)
    assert (results, sorted(done)) == ([-n for n in range(size)], [*range(size)])
    assert reported == sorted(reported)


def test_a_nested_call_stays_on_its_thread():
    def work(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(50)))

    assert {len(threads) for threads in parallel_map(work, range(50))} == {1}


def test_cancelling_stops_early_and_leaves_the_next_call_its_threads():
    done, cores = [], core_count()

    def work(item):
        time.sleep(0.01)
        done.append(item)

    with pytest.raises(Cancelled):
        parallel_map(work, range(1000), Progress(is_cancelled=lambda: len(done) > 3))
    assert len(done) < 1000
    assert core_count() == cores

import threading
from itertools import count

import pytest

from workbench.core import parallel
from workbench.core.errors import Cancelled
from workbench.core.parallel import parallel_map
from workbench.core.progress import Progress


@pytest.mark.parametrize("size", [0, 1, 8, 9, 10, 200, 5000])
@pytest.mark.parametrize("tick_s", [1e-4, 1e-3, 1])
def test_every_item_is_done_once_and_in_order_whatever_the_trials_say(monkeypatch, size, tick_s):
    monkeypatch.setattr(parallel, "perf_counter", count(0, tick_s).__next__)
    done, reported = [], []
    progress = Progress(on_update=lambda fraction, _: reported.append(fraction))
    results = parallel_map(lambda n: done.append(n) or -n, range(size), progress)
    assert (results, sorted(done)) == ([-n for n in range(size)], [*range(size)])
    assert reported == sorted(reported)


@pytest.mark.parametrize(("pooled_s", "stays_alone"), [(0.002, True), (0.0005, False)])
def test_most_items_go_the_faster_way(monkeypatch, pooled_s, stays_alone):
    spent, caller = [], threading.get_ident()
    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    monkeypatch.setattr(parallel, "perf_counter", lambda: sum(spent))

    def work(_):
        is_alone = threading.get_ident() == caller
        spent.append(0.001 if is_alone else pooled_s)
        return is_alone

    assert parallel_map(work, range(1000)).count(stays_alone) > 900


def test_a_nested_call_stays_on_its_thread():
    def work(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(50)))

    assert {len(threads) for threads in parallel_map(work, range(50))} == {1}


def test_cancelling_stops_early_and_leaves_the_next_call_its_threads():
    done = []
    with pytest.raises(Cancelled):
        parallel_map(done.append, range(10**5), Progress(is_cancelled=lambda: len(done) > 3))
    assert len(done) < 10**4
    assert parallel_map(lambda _: threading.get_ident(), [0]) != [threading.get_ident()]

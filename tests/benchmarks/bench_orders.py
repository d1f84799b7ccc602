"""Orders: levels from a faulty tacho, speed beside rota-order, and memory on a long drive.

rota-order is under the GPL and no dependency. To compare, put it on PYTHONPATH.
"""

import importlib.util
import time
import tracemalloc

import numpy as np

from tests.benchmarks.timing import DATA, Result
from tests.dsp import test_orders as rig
from workbench.core.signals import Signal
from workbench.dsp.rotation.extraction import orders_alone
from workbench.dsp.rotation.maps import Map
from workbench.dsp.rotation.orders import Tracking, order_frames
from workbench.dsp.rotation.shaft import Shaft

RATE_HZ = 48000


def cpu_time(work, repeats=3):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def beside_rota(highest):
    import rota

    sound, rate_hz, rpm = rig.real_run_up(DATA / "runup" / "accel_with_rpm.wav")

    def ours():
        shaft = rig.shaft_of(rpm, rate_hz)
        return rig.tracked(sound, shaft, rate_hz, highest=highest, resolution=0.25)

    def theirs():
        return rota.maps.rpm_order_map(
            sound, rate_hz, rpm, order_resolution=0.25, max_order=highest
        )

    found, other = ours(), theirs()
    yield Result(
        f"Map of the real run-up to order {highest}, CPU time",
        cpu_time(ours),
        target="10x",
        rival="rota-order",
        rival_value=cpu_time(theirs),
    )
    orders, times_s = [1, 2, 3, 4, 6, 7.5, 8, 12, highest - 1], rig.joined(found, "times_s")
    theirs_db = [20 * np.log10(rota.slices.order_slice(other, n).amplitude) for n in orders]
    theirs_db = np.transpose([np.interp(times_s, other.t, each) for each in theirs_db])
    apart_db = np.abs(rig.cuts_db(found, orders) - theirs_db)
    yield Result(f"Its {len(orders)} cuts, worst frame", apart_db.max(), "dB apart", "0.5")


def long_drive(minutes):
    times_s = np.arange(0, 60 * minutes + 1.0)
    shaft = Shaft.from_rpm(Signal(times_s, 3000 + 2000 * np.sin(times_s / 10)))
    second = np.random.default_rng(0).standard_normal(RATE_HZ, np.float32)
    tracking, edges = Tracking(resolution_hz=5), np.arange(1000, 5001, 25)
    tracemalloc.start()
    start = time.process_time()
    by_order, by_frequency = Map(edges, len(tracking.orders)), Map(edges, 400)
    blocks = (second.copy() for _ in range(60 * minutes))
    for each in order_frames(blocks, RATE_HZ, shaft, tracking):
        by_order.add(each.by_order, each.spans_s, shaft.rpm)
        by_frequency.add(each.by_frequency[:, :400], each.spans_s, shaft.rpm)
    seconds, peak_mb = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    yield Result(f"Both maps of {minutes} minutes at 48 kHz, CPU time", seconds)
    yield Result("Their peak memory", peak_mb, "MB", "constant")


def listening():
    engine = rig.Engine(*rig.DRIVES["run-up"], RATE_HZ)
    source, step = rig.source_of(engine.sound()[None]), RATE_HZ // 10

    def play():
        read = orders_alone(source, RATE_HZ, engine.shaft, [2, 4, 6])
        return [read(at, at + step) for at in range(0, 10 * RATE_HZ, step)]

    yield Result("Three orders of 10 s at 48 kHz, in the player's blocks, CPU time", cpu_time(play))


def from_a_faulty_tacho():
    for drive in rig.DRIVES:
        trials = [(pulses, seed) for pulses in (1, 2, 24) for seed in (1, 2, 3)]
        errors_db = np.concatenate([rig.errors_from_a_tacho_db(drive, *t, RATE_HZ) for t in trials])
        errors_db = np.abs(errors_db[np.isfinite(errors_db[:, 0])])
        name = f"Synthetic {drive} with lost pulses, worst frame of five orders"
        yield Result(name, np.delete(errors_db, rig.MASKED, axis=1).max(), "dB", "0.2")
        masked_db = errors_db[:, rig.MASKED]
        yield Result("And of order 2.5, 20 dB below order 2", masked_db.max(), "dB", "0.2")
        yield Result("Its frames within 0.2 dB", 100 * np.mean(masked_db < 0.2), "%")


def run():
    yield from from_a_faulty_tacho()
    if not importlib.util.find_spec("rota"):
        yield Result("rota-order is absent, so the comparison with it is skipped", np.nan, "")
    elif (DATA / "runup").exists():
        yield from beside_rota(20)
        yield from beside_rota(240)
    yield from listening()
    yield from long_drive(6)
    yield from long_drive(60)

"""How often the interval of a paired difference holds the truth, in synthetic trials."""

from tests.benchmarks.timing import Result
from tests.simulated_trials import UNEVEN, coverage, paired_intervals

RUNS = 500
# Groups, their size, the correlation within one and between the systems, and the two true rates.
# Then the seeds, and how far each moves a system.
CASES = (
    (6, 10, 0.3, 0.5, (0.2, 0.2)),
    (10, 8, 0.7, 0.9, (0.15, 0.25)),
    (15, UNEVEN, 0.4, 0.7, (0.25, 0.1)),
    (30, 4, 0.5, 0.8, (0.04, 0.08)),
    (60, 1, 0.0, 0.6, (0.1, 0.1)),
    (80, UNEVEN, 0.5, 0.8, (0.1, 0.13)),
    (300, 1, 0.0, 0.7, (0.12, 0.08)),
    (50, 4, 0.3, 0.8, (0.1, 0.15), 3, 0.3),
)


def run():
    for groups, size, correlation, alike, rates, *seeds in CASES:
        found = paired_intervals(groups, size, correlation, alike, rates, RUNS, *seeds)
        case = f"{groups} groups of {size or 'uneven size'}" + ", 3 seeds" * bool(seeds)
        for name, intervals in zip(("EER", "error rate"), found, strict=True):
            held = 100 * coverage(intervals, rates[1] - rates[0])
            yield Result(f"Coverage of a difference in {name}, {case}", held, unit="%")

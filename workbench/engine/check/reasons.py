"""Saying how a take differs from good parts, or why it cannot be judged."""

from collections.abc import Mapping

import numpy as np

from workbench.core.arrays import Array, Arrays
from workbench.core.wording import band_name
from workbench.dsp.descriptor.texture import RIPPLE_VALUES
from workbench.dsp.events.signature import RANKS, RIPPLE_DB, bands_hz
from workbench.dsp.events.tiles import grid_for
from workbench.engine.methods.good_parts import shortest_s
from workbench.models.normality import ASPECTS, PASS_LIMIT, Aspect, differences

DEAD_DB = -30.0  # from the good parts' level
MOST_FINDINGS = 2
TRUNCATED = "Is truncated"

Take = Mapping[str, Array]


def why_invalid(model: Arrays, take: Take) -> str:
    """What is wrong with the recording, as seen beside the good parts' recordings; or nothing."""
    level_db = float((take["level"] - model["level centre"])[0])
    (length_s, dropout_s), (lengths_s, dropouts_s) = take["timing"], model["timing"].T
    if level_db < DEAD_DB:
        return (
            f"Is dead: {-level_db:.0f} dB below the good parts. "
            "Check the sensor, the cable and that the part ran."
        )
    if len(lengths_s) > 2 and length_s < shortest_s(lengths_s):
        return (
            f"{TRUNCATED}: its signal lasts {length_s:.2f} s, and that of good takes at least "
            f"{lengths_s.min():.2f} s. Record it again."
        )
    if dropout_s > 2 * np.quantile(dropouts_s, 0.9):
        return (
            f"Has a dropout of {dropout_s * 1000:.0f} ms. Check the recorder and record it again."
        )
    return ""


def findings(model: Arrays, take: Take, deviations: Array) -> tuple[str, float | None]:
    """A sentence on the aspects past their limits, and the time of a brief one among them."""
    over = {a.name: (d, a) for a, d in zip(ASPECTS, deviations, strict=False) if d > PASS_LIMIT}
    # These follow every other aspect, so they speak only when none of those does.
    for name in ("pattern", "mean spectrum"):
        if len(over) > 1:
            over.pop(name, None)
    # A fall in level upsets the measures of fluctuation, and explains them.
    if falls := {name: over[name] for name in ("dips", "ends") if name in over}:
        over = falls | {name: over[name] for name in ("level", "spectrum") if name in over}
    worst = sorted(over.values(), key=lambda pair: -pair[0])[:MOST_FINDINGS]
    found = [_finding(model, take, aspect) for _, aspect in worst]
    text = "; ".join(phrase for phrase, _ in found)
    times_s = [time_s for _, time_s in found if time_s is not None]
    return f"{text[0].upper()}{text[1:]}.", next(iter(times_s), None)


def _finding(model: Arrays, take: Take, aspect: Aspect) -> tuple[str, float | None]:
    change, spreads = differences(model, aspect, take[aspect.name])
    if aspect.name == "pattern":
        ripples, together = (np.mean(each**2) for each in np.split(spreads, [RIPPLE_VALUES]))
        what = "its timbre wavers" if ripples > together else "its bands rise and fall together"
        return f"{what} in another pattern than in good parts", None
    index = int(np.argmax(spreads if aspect.rises_only else np.abs(spreads)))
    bands = bands_hz(grid_for(float(model["rate_hz"][0])))[aspect.name]
    amount, more = f"{abs(change[index]):.1f} dB", change[index] > 0
    band = band_name(*bands[index])
    match aspect.name:
        case "level":
            return f"{amount} {'louder' if more else 'quieter'} than good parts", None
        case "tones":
            return f"a tone at {band}, {amount} more prominent than in good parts", None
        case "texture":
            return f"{'rougher' if more else 'smoother'} than good parts at {band}", None
        case "thumps" | "clicks":
            time_s = float(take[f"{aspect.name} at"][index])
            return f"a {aspect.name[:-1]} at {time_s:.2f} s ({band})", time_s
        case "dips":
            time_s, fall_db = float(take["dips at"][index]), take["dips"][index % RANKS] + RIPPLE_DB
            return f"a stall or drop-out at {time_s:.2f} s (a fall of {fall_db:.0f} dB)", time_s
        case "ends":
            time_s, fall_db = float(take["ends at"][index]), take["ends"][index] + RIPPLE_DB
            what = "an early stop" if index else "a late start"
            return f"{what} (a fall of {fall_db:.0f} dB)", time_s
    return f"spectrum {amount} {'higher' if more else 'lower'} at {band}", None

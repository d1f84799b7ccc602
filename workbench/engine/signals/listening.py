"""rpm from a recording's sound alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from workbench.core.arrays import Array
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.dsp.rotation.heard import HeardRpm, firing_order, rpm_from_sound
from workbench.engine.clips.sound import open_clip
from workbench.engine.signals.kept import kept, whole


def heard_rpm(
    clip: Clip,
    order: float | None = None,
    anchors: Sequence[tuple[float, float]] = (),
    *,
    cylinders: int | None = None,
    progress: Progress = SILENT,
) -> HeardRpm:
    """The rpm of the whole recording, from all its microphones, through `anchors` (time, rpm).

    It follows the strongest `order`, or else the firing of `cylinders` or of the set-up's vehicle.
    """
    vehicle = clip.setup and clip.setup.vehicle
    if order is None and cylinders:
        order = firing_order(cylinders, vehicle.strokes if vehicle else 4)
    if order is None and not (order := vehicle.firing_order if vehicle else None):
        raise InputError(
            f"{clip.path}: its firing order is not known. Name the strongest order, "
            "or give the cylinders under [vehicle] in a set-up."
        )
    points = tuple(sorted((float(time_s), float(rpm)) for time_s, rpm in anchors))
    return _heard(replace(whole(clip), channel=""), float(order), points, progress)


@kept
def _heard(
    clip: Clip, order: float, anchors: tuple[tuple[float, float], ...], progress: Progress
) -> HeardRpm:
    with open_clip(clip, progress) as source:
        info, passes = source.info, count()
        microphones = [n for n in source.sensors if info.channels[n].role == "microphone"]

        def read() -> Iterator[Array]:
            share = progress.part(*((0.2, 1) if next(passes) else (0, 0.2)))
            for block in share.stream(source.all_channels(), info.frames, "Finding the rpm"):
                yield block[:, microphones or list(source.sensors)]

        try:
            return rpm_from_sound(read, info.rate_hz, order, anchors)
        except InputError as error:
            cause = str(error).removeprefix(f"{clip.path}: ")
            raise type(error)(f"{clip.path}: {cause}") from error

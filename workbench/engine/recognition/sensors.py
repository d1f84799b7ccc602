"""Which sensors a model learns from, and which channels of a later take they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from workbench.audio.recording import Channel
from workbench.core.errors import InputError
from workbench.core.wording import listed
from workbench.engine.clips.matching import as_sensor, is_same
from workbench.engine.clips.sound import OpenClip, channels_of, open_clip
from workbench.project.model_file import ModelSensor

Layout = tuple[ModelSensor, ...]


def layout_of(source: OpenClip) -> Layout:
    """The clip's own channel, or else every sensor of its file, whatever its rate."""
    channels, own = _all_channels(source), _own_number(source)
    chosen = bool(own) and any(c.is_sensor for n, c in enumerate(channels, 1) if n != own)
    return tuple(
        replace(as_sensor(each, number), rate_hz=_rate_hz(source, each), chosen=chosen)
        for number, each in enumerate(channels, 1)
        if (number == own if own else each.is_sensor)
    )


def usual_layout(layouts: Sequence[Layout], highest_hz: float) -> Layout:
    """The sensors that most takes have, each at its lowest rate and in the unit that all share."""
    counts = Counter(layouts)
    usual = max(counts, key=lambda layout: (counts[layout], len(layout)))
    found = []
    for sensor in usual:
        alike = [
            each
            for layout in counts
            for each in layout
            if len(layout) == len(usual) == 1 or is_same(sensor, each)
        ]
        unit = sensor.unit if all(each.unit == sensor.unit for each in alike) else "FS"
        rate_hz = min(highest_hz, *(each.rate_hz for each in alike))
        chosen = all(each.chosen and is_same(sensor, each) for each in alike)
        found.append(replace(sensor, unit=unit, rate_hz=float(rate_hz), chosen=chosen))
    return tuple(found)


def matched(source: OpenClip, sensors: Layout) -> dict[int, str]:
    """The name of the take's channel for each of a model's sensors, by its index among them.

    A clip that names a channel gives that one alone.
    """
    channels, own = _all_channels(source), _own_number(source)
    if len(sensors) == 1:
        offered = [channels[own - 1]] if own else [each for each in channels if each.is_sensor]
        if len(offered) == 1 and (own or len(channels) == 1 or not sensors[0].chosen):
            return {0: offered[0].name}
    found = {}
    for index, sensor in enumerate(sensors):
        for number, each in enumerate(channels, 1):
            # A look can deceive, and to name the channel is to overrule it.
            fits = each.is_sensor or (each.role_from == "look" and (own or sensor.chosen))
            if fits and own in (0, number) and is_same(sensor, as_sensor(each, number)):
                found[index] = each.name
    path, titles = source.clip.path, [sensor.title for sensor in sensors]
    if own and not found:
        raise InputError(
            f"{path}: {channels[own - 1].name} is not one of the model's sensors. "
            f"Choose from: {listed(titles)}."
        )
    if not own and (lacking := [title for i, title in enumerate(titles) if i not in found]):
        has = listed([f"{each.name} ({each.role})" for each in channels])
        raise InputError(
            f"{path}: lacks {listed(lacking)}, which the model was trained on. It has {has}. "
            "Record it as in training, or name its channels in a set-up."
        )
    return found


def of_one_kind(layout: Layout, like: ModelSensor | None = None) -> Layout:
    """The sensors that are of the kind of a model's, or else the microphones, if there are any."""
    is_vibration = bool(like and like.role == "vibration")
    kind = tuple(each for each in layout if (each.role == "vibration") == is_vibration) or layout
    return tuple(each for each in kind if like and each.unit == like.unit != "FS") or kind


def _all_channels(source: OpenClip) -> Sequence[Channel]:
    return channels_of(source.clip) if source.info.groups else source.info.channels


def _own_number(source: OpenClip) -> int:
    """That of the clip's own channel in its file, or 0."""
    return source.info.channel_names.index(source.calibrated.name) + 1 if source.clip.channel else 0


def _rate_hz(source: OpenClip, channel: Channel) -> float:
    if any(each.name == channel.name for each in source.info.channels):
        return source.info.rate_hz
    with open_clip(replace(source.clip, channel=channel.name)) as other:
        return other.info.rate_hz

"""Working out what stored values stand for, from a calibrator's tone or a sensitivity."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from workbench.audio.recording import Channel
from workbench.core.clip import Clip, Sensor
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.units import STANDARD_GRAVITY, reference
from workbench.core.wording import listed
from workbench.dsp.meters.steady_tone import (
    LEAST_S,
    SteadyTone,
    ToneFrames,
    steady_tones,
    tone_frames,
)
from workbench.engine.clips.calibrating import checked_pa_per_fs
from workbench.engine.clips.sound import channels_of, open_clip, sensors_of
from workbench.engine.clips.survey import survey_open

MAX_TONE_S = 1800
_LEAK_DB = 30  # a calibrator is at least this much weaker in a microphone that it is not on
_SWITCH_DB = 20  # between a calibrator's two levels


@dataclass(frozen=True)
class ToneCalibration:
    """The factor that a calibrator's recording gives, and the part of it that was used."""

    pa_per_fs: float
    level_db: float
    clip: Clip  # the steady part, on the channel that has the tone
    tone: SteadyTone
    frames: ToneFrames
    start_s: float  # of the frames
    stored: Channel  # as the file has it
    others: tuple["ToneCalibration", ...] = ()  # of other microphones that it was put on in turn

    @property
    def place(self) -> str:
        """What was found, and where."""
        return (
            f"{self.tone.frequency_hz:.0f} Hz, steady from {self.clip.start_s:.1f} to "
            f"{self.clip.end_s:.1f} s ({self.clip.channel})"
        )

    @property
    def summary(self) -> str:
        """What was found, and the factor."""
        own = f"{self.place}, taken as {self.level_db:g} dB.\n{describe(self.factors())}"
        return "\n".join([own, *(each.summary for each in self.others)])

    def factors(self, unit: str = "Pa") -> tuple[Sensor, ...]:
        """For channels that are stored as the tone is. `level_db` is in the reference of `unit`."""
        per_fs = self.pa_per_fs * (reference(unit).value / reference("Pa").value)
        stored, of_full_scale = reference(self.stored.unit), Sensor("", unit, per_fs, "FS")
        if not stored.quantity:
            return (of_full_scale,)
        per = "V" if stored.is_voltage else self.stored.unit
        factor = per_fs / self.stored.scale * stored.value / reference(per).value
        own = Sensor("", unit, factor, per)
        return (own, of_full_scale) if self.stored.full_scale else (own,)


@dataclass(frozen=True)
class Sensitivity:
    """A sensor's millivolts a pascal, or a g. Only a file that is not in volts needs the range."""

    mv_per_unit: float
    full_scale_v: float | None = None
    gain_db: float = 0.0

    def factors(self, unit: str = "Pa") -> tuple[Sensor, ...]:
        """For channels in volts and, with an input range, for those in full scale."""
        size = 1.0 if unit == "Pa" else STANDARD_GRAVITY
        return tuple(
            Sensor(
                "", unit, size * calibrate_from_sensitivity(self.mv_per_unit, v, self.gain_db), per
            )
            for per, v in (("V", 1.0), ("FS", self.full_scale_v))
            if v is not None
        )


Calibration = ToneCalibration | Sensitivity


def with_calibration(clip: Clip, calibration: Calibration, progress: Progress = SILENT) -> Clip:
    """The clip with its microphones calibrated. Refuses one that would be left without."""
    kept = tuple(each for each in clip.sensors if each.unit != "Pa")
    clip, microphones = replace(clip, sensors=kept + calibration.factors()), []
    with suppress(InputError):  # a bad file is reported in its own row
        microphones = [each for each in sensors_of(clip, progress) if each.role == "microphone"]
    if microphones and all(reference(m.unit).text != reference("Pa").text for m in microphones):
        remedy = "so a sensitivity needs the input range. Give it."
        if isinstance(calibration, ToneCalibration):
            remedy = (
                f"and the calibrator's recording is in {calibration.stored.unit}. "
                "Save both in the same way."
            )
        raise InputError(f"{clip.path}: is in {microphones[0].unit or 'no unit'}, {remedy}")
    own = tuple(
        replace(factor, channel=other.clip.channel)
        for other in (calibration.others if isinstance(calibration, ToneCalibration) else ())
        if any(each.is_called(other.clip.channel) for each in microphones)
        for factor in other.factors()
    )
    return replace(clip, sensors=clip.sensors + own)


def full_scale_db(pa_per_fs: float) -> float:
    """The peak sound pressure level that reaches full scale."""
    return 20 * math.log10(pa_per_fs) + reference("Pa").offset_db


def describe_factor(per_fs: float, unit: str = "Pa") -> str:
    """A calibration in a sentence."""
    level = f", or {full_scale_db(per_fs):.1f} dB peak" if unit == "Pa" else ""
    return f"Full scale is {per_fs:.5g} {unit}{level}."


def describe(factors: Sequence[Sensor]) -> str:
    """The first of a calibration's factors in a sentence."""
    first = factors[0]
    if first.per == "V":
        size, name = (STANDARD_GRAVITY, "g") if first.unit == "m/s²" else (1.0, first.unit)
        return f"The recorded sensitivity is {1000 * size / first.per_fs:.4g} mV/{name}."
    if first.per in ("", "FS"):
        return describe_factor(first.per_fs, first.unit)
    return f"1 {first.per} in the file is {first.per_fs:.5g} {first.unit}."


def stored_sensors(clip: Clip, progress: Progress = SILENT) -> list[Channel]:
    """The sensors of a clip's file, in the units that a new calibration would start from."""
    clip = replace(clip, channel="", pa_per_fs=None, sensors=())
    with open_clip(clip, progress) as source:
        raw = source.recording.info.all_channels
    pairs = zip(channels_of(clip, progress), raw, strict=True)
    return [
        each if reference(each.unit).is_voltage else _as_stored(each, stored, clip)
        for each, stored in pairs
        if each.is_sensor
    ]


def _as_stored(channel: Channel, stored: Channel, clip: Clip) -> Channel:
    return replace(channel, unit=clip.unit or stored.unit, scale=1.0 if clip.unit else stored.scale)


def tone_for_channel(
    clip: Clip, level_db: float, channel: str, progress: Progress = SILENT
) -> ToneCalibration:
    """The tone on the channel of that name, or on the only one of a file made for it."""
    if channel and len(stored_sensors(clip, progress)) > 1:
        clip = replace(clip, channel=channel)
    return _from_tone(clip, level_db, progress)


def calibrate_from_sensitivity(
    mv_per_pa: float, full_scale_v: float = 1.0, gain_db: float = 0.0
) -> float:
    """Pascals per full scale of a microphone, its amplifier and an input's peak range in volts."""
    if not (mv_per_pa > 0 and full_scale_v > 0 and abs(gain_db) <= 200):
        raise InputError(
            "The sensitivity and the input range must be above 0, and the gain within 200 dB."
        )
    return checked_pa_per_fs(1000 * full_scale_v / mv_per_pa / 10 ** (gain_db / 20))


def calibrate_from_tone(
    clip: Clip, level_db: float = 94.0, progress: Progress = SILENT
) -> ToneCalibration:
    """Find the steady part of a calibrator's tone, and take it to be at `level_db`.

    In a file of several microphones, each that was given the calibrator has its own factor.
    """
    found = _from_tone(clip, level_db, progress)
    others, without = [], []
    for channel in sensors_of(clip, progress):
        if channel.role == "microphone" and channel.name != found.clip.channel:
            try:
                other = _from_tone(replace(clip, channel=channel.name), level_db, progress)
            except InputError:
                other = None
            if other and _is_same_calibrator(found, other):
                others.append(other)
            else:
                without.append(channel.name)
    if without:
        progress.warn(
            f"{clip.name}: has no usable tone on {listed(without)}. The factor of "
            f"{found.clip.channel} holds there only if the sensitivity and gain are the same."
        )
    return replace(found, others=tuple(others))


def _is_same_calibrator(first: ToneCalibration, other: ToneCalibration) -> bool:
    """Whether another channel's tone is no shaker's, and no leak from the first channel."""
    is_apart = not first.clip.overlaps_in_time(other.clip)
    weaker_db = abs(first.tone.level_db - other.tone.level_db)
    is_same_pitch = abs(other.tone.frequency_hz / first.tone.frequency_hz - 1) < 0.02
    return is_same_pitch and weaker_db < (_LEAK_DB if is_apart else _LEAK_DB / 3)


def _from_tone(clip: Clip, level_db: float, progress: Progress) -> ToneCalibration:
    if not 40 <= level_db <= 180:
        raise InputError(f"{level_db:g} dB is no calibrator's level. Most give 94 or 114 dB.")
    with open_clip(clip, progress) as source:
        if source.duration_s > MAX_TONE_S:
            raise InputError(
                f"{clip.path}: is over {MAX_TONE_S // 60} minutes long. Select the tone in it."
            )
        frames = tone_frames(source.blocks(), source.info.rate_hz)
        start_s, channel = source.start_s, source.calibrated.name
        stored = _as_stored(source.calibrated, source.recording.info.channels[source.channel], clip)
    tone = _calibrator_tone(steady_tones(frames), clip)
    part = replace(
        clip, channel=channel, start_s=start_s + tone.start_s, end_s=start_s + tone.end_s
    )
    with open_clip(part, progress) as source:
        if survey_open(source, progress).chosen.clipped:
            raise InputError(f"{clip.path}: its tone is clipped. Record it again with less gain.")
    pa_per_fs = reference("Pa").value * 10 ** ((level_db - tone.level_db) / 20)
    checked_pa_per_fs(pa_per_fs)
    return ToneCalibration(pa_per_fs, level_db, part, tone, frames, start_s, stored)


def _calibrator_tone(tones: list[SteadyTone], clip: Clip) -> SteadyTone:
    """The longest of the loud ones: a calibrator leaks while it is being fitted."""
    if not tones:
        raise InputError(
            f"{clip.path}: holds no pure tone that stays steady for {LEAST_S:g} s. "
            "Choose a recording of the calibrator, seated on the microphone."
        )
    top_db = max(tone.level_db for tone in tones)
    if any(abs(top_db - tone.level_db - _SWITCH_DB) < 0.5 for tone in tones):
        raise InputError(
            f"{clip.path}: holds the tone at two levels, {_SWITCH_DB} dB apart. "
            "Select the part with one of them."
        )
    loud = (tone for tone in tones if tone.level_db > top_db - 3)
    return max(loud, key=lambda tone: tone.end_s - tone.start_s)

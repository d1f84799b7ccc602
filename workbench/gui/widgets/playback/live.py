"""The process that plays one live channel. It loads no Qt, and recording never waits for it."""

from queue import SimpleQueue

import numpy as np
import soxr

from workbench.core.child import Link, Message
from workbench.core.errors import InputError
from workbench.dsp.stethoscope import Stethoscope
from workbench.gui.widgets.playback.device import Device, DeviceError

_MOST_WAITING = 15  # blocks; older ones are left out, or the sound would fall ever further behind
_LEAD_S = 0.1


def run_listener(link: Link, inbox: SimpleQueue[Message]) -> None:
    """The child's main function. It takes `tune` first, and reports each `cut` of its gain."""
    try:
        device = Device()
        device.write(np.zeros((round(_LEAD_S * device.rate_hz), 1), np.float32))
        while (message := inbox.get())[0] != "gone":
            kind, value = message
            if kind == "tune":
                rate_hz, *band_hz, volume_db = value
                stethoscope = Stethoscope(rate_hz, *band_hz)
                stethoscope.volume_db = volume_db
                resampler = soxr.ResampleStream(rate_hz, device.rate_hz, 1, quality="LQ")
            elif kind == "volume":
                stethoscope.volume_db = value
            elif inbox.qsize() < _MOST_WAITING:
                cuts = stethoscope.cuts
                device.write(resampler.resample_chunk(stethoscope(value))[:, None])
                if stethoscope.cuts > cuts:
                    link.send("cut")
    except DeviceError as error:
        raise InputError(str(error).replace("play again", "listen again")) from error

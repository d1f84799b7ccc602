"""A file's first sound track, decoded by the LGPL build of FFmpeg that comes with Qt.

Qt's own decoder needs an application with an event loop, drops the frames' times and would follow
a playlist, so the libraries are called directly. Only the first fields of their structures are
declared, which are alike in FFmpeg 7 to 9.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_int64,
    c_uint,
    c_void_p,
    string_at,
)
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError

# FFmpeg would also follow a playlist to other files and to the network.
_ALLOWED = {
    b"format_whitelist": b"mov,matroska,avi,asf,aac,mpegts,amr",
    b"protocol_whitelist": b"file",
}
_VIDEO, _AUDIO = 0, 1
_COVER_PICTURE, _DISCARD_ALL, _SKIP_SAMPLES, _QUIET = 0x400, 48, 11, -8
_END_OF_FILE = -int.from_bytes(b"EOF ", "little")
_NO_TIME = -(1 << 63)
_MICROSECOND_S = 1e-6
# By AVSampleFormat: the type of a sample, and whether each channel has its own plane.
_SAMPLES = [(kind, planar) for planar in (False, True) for kind in ("u1", "i2", "i4", "f4", "f8")]
_SAMPLES += [("i8", False), ("i8", True)]


class DecodingError(Exception):
    """The file is damaged, or is of a kind that cannot be decoded."""


class _Rational(Structure):
    _fields_ = (("num", c_int), ("den", c_int))


class _CodecParameters(Structure):
    _fields_ = (("codec_type", c_int), ("codec_id", c_int))


class _Stream(Structure):
    _fields_ = (
        *(("av_class", c_void_p), ("index", c_int), ("id", c_int)),
        *(("codecpar", POINTER(_CodecParameters)), ("priv_data", c_void_p)),
        *(("time_base", _Rational), ("start_time", c_int64), ("duration", c_int64)),
        *(("nb_frames", c_int64), ("disposition", c_int), ("discard", c_int)),
    )


class _FormatContext(Structure):
    _fields_ = (
        *(("av_class", c_void_p), ("iformat_name", POINTER(c_char_p)), ("oformat", c_void_p)),
        *(("priv_data", c_void_p), ("pb", c_void_p), ("ctx_flags", c_int)),
        *(("nb_streams", c_uint), ("streams", POINTER(POINTER(_Stream)))),
        *(("nb_stream_groups", c_uint), ("stream_groups", c_void_p)),
        *(("nb_chapters", c_uint), ("chapters", c_void_p), ("url", c_void_p)),
        *(("start_time", c_int64), ("duration", c_int64)),
    )


class _Packet(Structure):
    _fields_ = (
        *(("buf", c_void_p), ("pts", c_int64), ("dts", c_int64)),
        *(("data", c_void_p), ("size", c_int), ("stream_index", c_int)),
    )


class _Frame(Structure):
    _fields_ = (
        *(("data", c_void_p * 8), ("linesize", c_int * 8), ("extended_data", POINTER(c_void_p))),
        *(("width", c_int), ("height", c_int), ("nb_samples", c_int), ("format", c_int)),
        *(("picture", c_int * 3), ("pts", c_int64)),
    )


class _ChannelLayout(Structure):
    _fields_ = (("order", c_int), ("nb_channels", c_int), ("mask", c_int64), ("opaque", c_void_p))


class Frame(NamedTuple):
    time_s: float | None
    rate_hz: int
    samples: Array  # [frames, channels]


@dataclass(frozen=True)
class Sound:
    """Times that the file does not state are 0."""

    container: str
    codec: str
    tracks: int  # of sound
    video_start_s: float | None  # None if there is no video
    duration_s: float  # of the file
    stated_s: float  # of the track
    frames: Iterator[Frame]


def library_paths() -> list[Path]:
    """Those of avutil, avcodec and avformat."""
    spec = find_spec("PySide6")
    assert spec is not None and spec.submodule_search_locations
    root = Path(spec.submodule_search_locations[0])

    def find(name: str) -> Path:
        for pattern in (f"Qt/lib/lib{name}.so.??", f"{name}-??.dll", f"Qt/lib/lib{name}.??.dylib"):
            for path in root.glob(pattern):
                return path
        raise OSError(f"{name} is missing from {root}")

    return [find(name) for name in ("avutil", "avcodec", "avformat")]


@cache
def _libraries() -> tuple[CDLL, CDLL, CDLL]:
    os.environ.setdefault("QT_LOGGING_RULES", "qt.multimedia.*=false")  # it would look for PipeWire
    # On Linux they name functions of OpenSSL that are absent, and never called.
    mode = getattr(os, "RTLD_LAZY", 0)
    util, codec, formats = (CDLL(str(path), mode) for path in library_paths())
    util.av_log_set_level(_QUIET)
    util.av_frame_alloc.restype = POINTER(_Frame)
    codec.av_packet_alloc.restype = POINTER(_Packet)
    codec.av_packet_get_side_data.restype = POINTER(c_uint)
    codec.avcodec_get_name.restype = c_char_p
    codec.avcodec_find_decoder.restype = codec.avcodec_alloc_context3.restype = POINTER(c_int)
    return util, codec, formats


def _checked(status: int) -> None:
    if status < 0:
        raise DecodingError("it cannot be decoded")


def _seconds(time: int, step_s: float) -> float:
    return 0.0 if time == _NO_TIME else time * step_s


@contextmanager
def open_sound(path: Path) -> Iterator[Sound | None]:
    """None if the file has no sound track."""
    try:
        util, codec, formats = _libraries()
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read, as the decoder does not load ({error}). "
            "Install what is missing."
        ) from error
    with ExitStack() as stack:
        options, opened = c_void_p(), POINTER(_FormatContext)()
        stack.callback(util.av_dict_free, byref(options))
        for name, value in _ALLOWED.items():
            util.av_dict_set(byref(options), name, value, 0)
        address = b"file:" + os.fsencode(path)
        _checked(formats.avformat_open_input(byref(opened), address, None, byref(options)))
        stack.callback(formats.avformat_close_input, byref(opened))
        _checked(formats.avformat_find_stream_info(opened, None))
        file = opened.contents
        streams = [file.streams[at].contents for at in range(file.nb_streams)]
        sounds = [each for each in streams if each.codecpar.contents.codec_type == _AUDIO]
        if not sounds:
            yield None
            return
        stream = sounds[0]
        for each in streams:
            if each is not stream:
                each.discard = _DISCARD_ALL
        has_video = any(
            each.codecpar.contents.codec_type == _VIDEO and not each.disposition & _COVER_PICTURE
            for each in streams
        )
        yield Sound(
            file.iformat_name[0].decode(),
            codec.avcodec_get_name(stream.codecpar.contents.codec_id).decode(),
            len(sounds),
            _seconds(file.start_time, _MICROSECOND_S) if has_video else None,
            _seconds(file.duration, _MICROSECOND_S),
            _seconds(stream.duration, stream.time_base.num / stream.time_base.den),
            _frames(file, stream, stack),
        )


def _frames(file: _FormatContext, stream: _Stream, stack: ExitStack) -> Iterator[Frame]:
    util, codec, formats = _libraries()
    if not (decoder := codec.avcodec_find_decoder(stream.codecpar.contents.codec_id)):
        raise DecodingError("its coding is unknown")
    context = codec.avcodec_alloc_context3(decoder)
    packet, frame, layout = codec.av_packet_alloc(), util.av_frame_alloc(), _ChannelLayout()
    stack.callback(codec.avcodec_free_context, byref(context))
    stack.callback(codec.av_packet_free, byref(packet))
    stack.callback(util.av_frame_free, byref(frame))
    _checked(codec.avcodec_parameters_to_context(context, stream.codecpar))
    _checked(util.av_opt_set_q(context, b"pkt_timebase", stream.time_base, 0))
    _checked(codec.avcodec_open2(context, decoder, None))
    step_s, rate_hz, status = stream.time_base.num / stream.time_base.den, c_int64(), 0
    is_mp4 = file.iformat_name[0].startswith(b"mov")
    while status != _END_OF_FILE:
        codec.av_packet_unref(packet)
        if (status := formats.av_read_frame(byref(file), packet)) == _END_OF_FILE:
            codec.avcodec_send_packet(context, None)
        elif status < 0 or packet.contents.stream_index == stream.index:
            _checked(status)
            # Only FFmpeg 9 cuts an MP4's last frame short. A file's length must not depend on that.
            if is_mp4 and (skipped := codec.av_packet_get_side_data(packet, _SKIP_SAMPLES, None)):
                skipped[1] = 0
            _checked(codec.avcodec_send_packet(context, packet))
        while codec.avcodec_receive_frame(context, frame) == 0:
            # A stream may change these at any frame.
            _checked(util.av_opt_get_int(context, b"ar", 0, byref(rate_hz)))
            _checked(util.av_opt_get_chlayout(context, b"ch_layout", 0, byref(layout)))
            samples = _samples(decoded := frame.contents, layout.nb_channels)
            util.av_channel_layout_uninit(byref(layout))
            time_s = None if decoded.pts == _NO_TIME else decoded.pts * step_s
            yield Frame(time_s, rate_hz.value, samples)


def _samples(frame: _Frame, channels: int) -> Array:
    name, is_planar = _SAMPLES[frame.format]
    kind, planes = np.dtype(name), channels if is_planar else 1
    size = frame.nb_samples * kind.itemsize * channels // planes
    data = b"".join([string_at(frame.extended_data[at], size) for at in range(planes)])
    values = np.frombuffer(data, kind)
    if kind.kind != "f":
        values = values / 2.0 ** (8 * kind.itemsize - 1) - (kind.kind == "u")
    return values.reshape(channels, -1).T if is_planar else values.reshape(-1, channels)

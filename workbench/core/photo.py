"""A user's photo or logo, with nothing left in it but its pixels."""

import base64
import io
import logging
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec
import numpy as np

from workbench.core.arrays import Array
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.text import checked_name, unreadable

MOST_BYTES = 50_000_000
MOST_PIXELS = 110_000_000
KEPT_PX = 1600  # of the longer side, which fills a page's width at 240 dpi
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_MOST_PNG_BYTES = 200_000
_DAMAGE = (OSError, ValueError, SyntaxError)
_Side = Annotated[int, msgspec.Meta(ge=1, le=100_000)]

logging.getLogger("PIL").addHandler(logging.NullHandler())  # it also logs what it raises


class Photo(msgspec.Struct, frozen=True):
    """The content of a PNG or JPEG file. It is made by `load_photo`."""

    content: bytes
    width_px: _Side
    height_px: _Side

    def __repr__(self) -> str:
        return f"<Photo of {self.width_px} by {self.height_px} pixels>"

    @property
    def address(self) -> str:
        """A data address that holds it."""
        kind = "png" if self.content.startswith(b"\x89PNG") else "jpeg"
        return f"data:image/{kind};base64,{base64.b64encode(self.content).decode()}"

    def fitted(self, width: float, height: float) -> tuple[float, float]:
        """Its largest size within a width and a height."""
        scale = min(width / self.width_px, height / self.height_px)
        return scale * self.width_px, scale * self.height_px


def load_photo(path: str | Path, longest_px: int = KEPT_PX) -> Photo:
    """A picture file, upright and of a modest size, without its name and its camera's data."""
    try:
        if checked_name(path).stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: is over {MOST_BYTES // 10**6} MB. Save a smaller copy.")
        # From a file, Pillow would ask for as much memory as a damaged length says.
        return read_photo(io.BytesIO(Path(path).read_bytes()), str(path), longest_px)
    except OSError as error:
        raise unreadable(Path(path), error) from error


def load_photos(
    paths: Sequence[Path], longest_px: int = KEPT_PX, progress: Progress = SILENT
) -> list[Photo]:
    """Several pictures, as a job."""
    return [load_photo(path, longest_px) for path in progress.each(paths)]


def read_photo(file: BinaryIO, name: str, longest_px: int = KEPT_PX) -> Photo:
    """The picture in an open file. Messages call it by this name."""
    from PIL import Image, ImageOps

    huge = f"{name}: has over {MOST_PIXELS // 10**6} million pixels. Save a smaller copy."
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.draft("RGB", (longest_px, longest_px))
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # converting would clip it
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            small = upright.convert("RGBA")
    except Image.DecompressionBombError:
        raise InputError(huge) from None
    except _DAMAGE as error:
        raise InputError(f"{name}: is no picture, or is damaged. Use a PNG or a JPEG.") from error
    small.thumbnail((longest_px, longest_px))
    # A new image has none of the old one's camera, place or comments.
    clean = Image.new("RGB", small.size, "white")
    clean.paste(small, mask=small)
    content = io.BytesIO()
    if is_drawing := clean.getcolors(1 << 14) is not None:  # whose edges JPEG would smear
        clean.save(content, "PNG")
    if not is_drawing or content.tell() > _MOST_PNG_BYTES:
        clean.save(content := io.BytesIO(), "JPEG", quality=88)
    return Photo(content.getvalue(), *clean.size)


@lru_cache(2)
def pixels_of(photo: Photo) -> Array:
    """Its bytes [rows, columns, RGB], from the top down. A project's photo may hold anything."""
    from PIL import Image

    with (
        suppress(*_DAMAGE, Image.DecompressionBombError),
        Image.open(io.BytesIO(photo.content), formats=_FORMATS[:2]) as image,
    ):
        if image.size == (photo.width_px, photo.height_px):
            return np.asarray(image.convert("RGB"))
    raise InputError("A picture of the title page or the plan is damaged. Choose it again.")


def as_file(photo: Photo) -> BinaryIO:
    """For a library that would take any kind of picture, even one that it runs a program for."""
    pixels_of(photo)
    return io.BytesIO(photo.content)

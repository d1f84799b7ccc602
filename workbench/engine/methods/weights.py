"""The pretrained encoders' weights: fetched only on request, checked, and kept for the user."""

import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from workbench.core.arrays import Arrays
from workbench.core.atomic import scratch
from workbench.core.errors import InputError
from workbench.core.folders import user_folder
from workbench.core.progress import SILENT, Progress

EncoderName = Literal["whisper-base", "whisper-tiny"]
USUAL_ENCODER: EncoderName = "whisper-base"
_FILE, _PREFIX = "model.safetensors", "model.encoder."
_BLOCK_BYTES = 1 << 20


class Encoder(NamedTuple):
    """A published file of weights. Stored models rely on these, so a row never changes."""

    repository: str
    revision: str
    sha256: str
    size_bytes: int
    width: int
    layers: int

    @property
    def offer(self) -> str:
        return f"{self.repository} ({self.size_bytes / 1e6:.0f} MB) from Hugging Face"


ENCODERS = {
    "whisper-base": Encoder(
        "openai/whisper-base",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        290_403_936,
        512,
        6,
    ),
    "whisper-tiny": Encoder(
        "openai/whisper-tiny",
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        151_061_672,
        384,
        4,
    ),
}


def fetch_weights(
    encoder: EncoderName = USUAL_ENCODER,
    folder: str | Path | None = None,
    progress: Progress = SILENT,
) -> Path:
    """Get the weights that the recipe `pretrained` needs, and say where they are kept.

    They are downloaded from Hugging Face, unless they are here already or `folder` is given, which
    holds the encoder's model.safetensors.
    """
    require_extra()
    from safetensors import safe_open
    from safetensors.numpy import save_file

    if folder is None and is_fetched(encoder):
        return _path(encoder)
    wanted, kept, digest = ENCODERS[encoder], _path(encoder), hashlib.sha256()
    source = Path(folder, _FILE) if folder else None
    blocks = _read(source, wanted) if source else _downloaded(wanted)
    text = f"{'Copying' if source else 'Downloading'} {wanted.repository}"
    try:
        kept.parent.mkdir(exist_ok=True)
        with scratch(kept.parent) as whole, scratch(kept.parent) as part:
            with whole.open("wb") as file:
                for block in progress.stream(blocks, wanted.size_bytes, text):
                    digest.update(block)
                    file.write(block)
                    if file.tell() > wanted.size_bytes:
                        break
            if digest.hexdigest() != wanted.sha256:
                raise InputError(
                    f"{source or 'The download'}: is not the published file of "
                    f"{wanted.repository}, as its SHA-256 differs. Download it again."
                )
            with safe_open(whole, "np") as tensors:  # the decoder, most of the file, is not used
                names = [name for name in tensors.offset_keys() if name.startswith(_PREFIX)]
                save_file({n.removeprefix(_PREFIX): tensors.get_tensor(n) for n in names}, part)
            part.replace(kept)
    except OSError as error:
        raise InputError(
            f"{kept}: cannot be written ({error.strerror or error}). Make room on that drive."
        ) from error
    return kept


def is_fetched(encoder: str) -> bool:
    return _path(encoder).is_file()


def require_extra() -> None:
    """Raise `InputError` unless the extra is installed. This imports none of it."""
    if not all(map(importlib.util.find_spec, ("huggingface_hub", "safetensors"))):
        where = "Install Noise Workbench with pip, as" if getattr(sys, "frozen", False) else "Run"
        raise InputError(
            f'The recipe pretrained needs its extra. {where} pip install ".[pretrained]" in the '
            "Noise Workbench checkout."
        )


def load_weights(encoder: str, layers: int) -> Arrays:
    """The weights up to that many layers. This never downloads."""
    require_extra()
    if not is_fetched(encoder):
        option = "" if encoder == USUAL_ENCODER else f" --encoder {encoder}"
        raise InputError(
            f"The recipe pretrained needs the weights of {ENCODERS[encoder].offer}. Run "
            f"`workbench weights{option}`, or choose that recipe on the window's Train page."
        )
    return _loaded(_path(encoder), layers)


@lru_cache(maxsize=1)
def _loaded(path: Path, layers: int) -> Arrays:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "np") as tensors:
            return {
                name: tensors.get_tensor(name)
                for name in tensors.offset_keys()
                if not name.startswith("layers.") or int(name.split(".")[1]) < layers
            }
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: is damaged. Delete it, and run `workbench weights`.") from error


def _path(encoder: str) -> Path:
    return user_folder("data") / "encoders" / f"{encoder}.safetensors"


def _read(path: Path, wanted: Encoder) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Choose the folder that holds "
            f"{_FILE} of {wanted.repository}."
        ) from error


def _downloaded(wanted: Encoder) -> Iterator[bytes]:
    """As a stream, since `hf_hub_download` may work on threads that Cancel cannot reach."""
    from huggingface_hub import constants, get_session, hf_hub_url

    url = hf_hub_url(wanted.repository, _FILE, revision=wanted.revision)
    try:
        with get_session().stream("GET", url, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as reply:
            yield from reply.raise_for_status().iter_bytes(_BLOCK_BYTES)
    except Exception as error:  # the hub's releases differ in which HTTP library they use
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"{url}: cannot be downloaded ({cause}). Check the connection, or fetch that file on "
            "another computer and give its folder."
        ) from error

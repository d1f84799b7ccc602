"""What a frame feature provides."""

from typing import Annotated, ClassVar

from workbench.core.arrays import Array
from workbench.dsp.features.cepstra import with_differences
from workbench.dsp.frames import Frames
from workbench.engine.settings import Settings, about


class Feature(Settings, frozen=True):
    """A `[features.NAME]` table of a recipe. A recipe's features are joined frame by frame."""

    differences: Annotated[int, about("Orders of differences over time to add", 0, 2)] = 0

    is_framewise: ClassVar[bool] = True  # whether a span's rows may be cut from the whole clip's
    takes_whole_clip: ClassVar[bool] = False  # whether it has `per_clip`, and not `per_frame`

    def names(self) -> list[str]:
        """A short name for each value that `over_time` gives."""
        raise NotImplementedError

    def per_frame(self, frames: Frames) -> Array:
        """Values [frames, n] of one block, each row from its own frame alone."""
        raise NotImplementedError

    def per_clip(self, samples: Array, rate_hz: float) -> Array:
        """Values [rows, n] of a whole clip, whose rows are spread evenly over it."""
        raise NotImplementedError

    def over_time(self, values: Array, rate_hz: float) -> Array:
        """Whatever needs the clip's rows in sequence, such as a filter along time."""
        return values

    def finish(self, values: Array, rate_hz: float) -> Array:
        """The final values, with their differences."""
        return with_differences(self.over_time(values, rate_hz), self.differences)

    def all_names(self) -> list[str]:
        """A name for each value that `finish` gives."""
        return [
            "Δ" * order + name for order in range(self.differences + 1) for name in self.names()
        ]

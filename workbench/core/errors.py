"""The two ways a job ends early."""


class InputError(Exception):
    """Something the user can put right, in one line: the file, the cause and the remedy."""

    def __str__(self) -> str:
        return " ".join(super().__str__().splitlines())  # a name in it may hold a line break


class Cancelled(Exception):
    """The user stopped the job."""

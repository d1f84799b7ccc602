"""The two ways a job ends early."""


class InputError(Exception):
    """Something the user can put right, in one line: the file, the cause and the remedy."""


class Cancelled(Exception):
    """The user stopped the job."""

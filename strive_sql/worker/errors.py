"""The worker's error."""

from strive_loaders.errors import StriveError


class WorkerError(StriveError):
    """The model worker cannot listen, or cannot load a model."""

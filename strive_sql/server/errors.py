"""The server's error."""

from strive_loaders.errors import StriveError


class ServerError(StriveError):
    """A server cannot be installed, started or set up."""

"""The errors that strive-sql raises on purpose."""


class StriveError(Exception):
    """The root of all errors whose message gives a user the cause and the remedy."""


class MalformedLogError(StriveError):
    """A file, or one log in it, cannot be read. One line: file, row, cause, remedy."""

"""Errors as a SQL client sees them. Every first search imports this file: import nothing."""


def sql_error(message: str, sqlstate: str = "22023") -> Exception:
    """Return an error to raise. The default state is invalid_parameter_value."""
    import plpy  # Exists only inside a backend.

    # PL/Python always puts the class's name before the message, so this one reads "strive: ...".
    kind = type("strive", (plpy.Error,), {"__module__": "builtins", "sqlstate": sqlstate})
    error: Exception = kind(message)
    return error

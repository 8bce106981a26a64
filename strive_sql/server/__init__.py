"""Putting the extension on a PostgreSQL server: the embedded one, or the user's own."""

"""The strive-sql command."""

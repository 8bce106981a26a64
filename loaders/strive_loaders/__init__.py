"""Readers of driving logs. Start from `strive_loaders.discovery.discover`."""

# Import nothing here: the CLI loads this package at start-up, for its errors.

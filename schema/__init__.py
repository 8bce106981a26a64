"""The SQL of the extension, by topic."""

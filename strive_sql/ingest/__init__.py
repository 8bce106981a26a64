"""From logs to rows: derive fields, pack them, score the library, and store."""

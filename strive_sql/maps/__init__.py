"""Fields derived at ingest from a log's map. Start from `facts.map_facts`."""

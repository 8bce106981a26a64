"""Fields derived at ingest: motion, the road, and each track relative to the ego."""

"""The planner evaluation's cases: synthetic scenes that hold a scenario, and its near misses."""

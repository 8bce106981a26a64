"""Fixtures are grouped by topic, in the `fix_` modules."""

pytest_plugins = ["fix_db", "fix_llm", "fix_planner"]

"""Alembic revisions, which own the tables and views."""

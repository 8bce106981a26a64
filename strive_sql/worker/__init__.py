"""The model worker: one process beside the server that holds the encoder and the planner."""

from strive_sql.worker.service import serve

__all__ = ["serve"]

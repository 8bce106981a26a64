"""The reference page of the rule language. `python -m strive_sql.reference` prints it."""

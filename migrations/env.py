"""Run the revisions on the connection that `strive-sql init` hands over."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="strive")
with context.begin_transaction():
    context.run_migrations()

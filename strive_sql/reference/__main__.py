"""Print the reference page, as UTF-8 whatever the locale."""

import sys

from strive_sql.reference.page import page

sys.stdout.buffer.write(page().encode())

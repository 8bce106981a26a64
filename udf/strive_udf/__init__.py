"""What runs inside the server. Keep this file empty: every first search imports it."""

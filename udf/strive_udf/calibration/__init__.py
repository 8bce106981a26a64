"""The stored procedure strive_calibrate: labels in, new versions and fusion weights out."""

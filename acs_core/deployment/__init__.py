"""A finished model at work on new rows."""

"""The audit's checks, one a file."""

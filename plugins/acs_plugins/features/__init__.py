"""Feature sets: from a recording to a row of a table."""

"""Rows coming in: read, matched with those held, added and checked."""

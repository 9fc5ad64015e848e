"""Built-in samplers: one file and one entry point a method."""

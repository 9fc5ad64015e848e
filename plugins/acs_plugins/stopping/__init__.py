"""Built-in stopping rules: one file and one entry point a rule."""

"""Built-in classifiers: one file and one entry point a method."""

"""Results as console text, plain data, plots and HTML: one module a result."""

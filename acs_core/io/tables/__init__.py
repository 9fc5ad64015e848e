"""A file, to rows of cells, to typed columns, to labelled rows."""

"""One function for each kind of plot. A table in, a figure out; never trains."""

"""What the Snakefile needs from the package: its config, its figures, and its plumbing."""

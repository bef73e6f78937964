"""The network, its descent and its kernel. Arrays in, curves out; no files."""

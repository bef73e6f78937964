"""The only layer that parses arguments and prints."""

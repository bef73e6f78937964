"""The experiment on any table, in one call."""

"""Experiments beyond the paper's figures. Each function returns a table."""

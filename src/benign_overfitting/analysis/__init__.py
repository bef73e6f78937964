"""Crossings, troughs, summaries and theory. Tables in, tables out."""

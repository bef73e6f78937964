"""Built figures against their baseline."""

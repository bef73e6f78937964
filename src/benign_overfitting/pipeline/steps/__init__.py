"""A module for each rule. Each has ``run(inputs, outputs, **params)``."""

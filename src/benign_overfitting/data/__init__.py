"""Sources, standardising, splits and noise. Knows no model."""

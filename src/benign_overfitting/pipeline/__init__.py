"""What the workflow runs: its settings, its plan, its artifacts and a step for each rule."""

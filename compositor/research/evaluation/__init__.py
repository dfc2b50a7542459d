"""`passerby evaluate`: the measures that every change answers to. docs/evaluation.md gives their methods."""

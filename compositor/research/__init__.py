"""Trainers, evaluation and study stimuli. Only commands that train, evaluate or build studies import this."""

"""The blind review: decks of real photos and composites, and the scoring of a reviewer's answers."""

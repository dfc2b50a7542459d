"""The Django site. It queues work by name, and never loads a network."""

"""Photos, their documents, and the jobs that make them."""

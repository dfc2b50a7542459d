"""The pool's jobs: imports, corrections and embeddings. They run on the network worker."""

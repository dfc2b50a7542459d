"""The work of filling the pool: the starter pool, imports, corrections and embeddings."""

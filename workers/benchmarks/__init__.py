"""`passerby benchmark`. Each part yields tables of named figures; docs/speed.md gives their methods."""

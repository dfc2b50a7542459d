"""The HTTP API, which programs and the editor share. docs/api.md describes it."""

"""Decides how each person is lit, as settings that the document keeps."""

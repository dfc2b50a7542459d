"""Drawing a document onto its photo."""

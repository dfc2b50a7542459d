"""Geometry, photos, masks, licences and the document: what every other folder builds on."""

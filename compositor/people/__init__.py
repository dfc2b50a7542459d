"""What one person shows: their cut-out, matte, keypoints and tags."""

"""What `photo.decode` needs beyond Pillow: colour that is not given by an ICC profile, deep TIFF, and OpenEXR."""

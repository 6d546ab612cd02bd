"""EXIF, IPTC and XMP, and the one record that holds them for all formats."""

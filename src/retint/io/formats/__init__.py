"""One module for each family of picture files."""

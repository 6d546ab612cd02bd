"""Training the network that tells monochrome pictures from colour ones."""

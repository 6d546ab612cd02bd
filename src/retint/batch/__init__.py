"""Running an operation over files and folders, here or on a cluster."""

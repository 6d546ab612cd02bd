"""Makes the weights that Retint ships. Needs the `train` extra, and is not installed with the package."""

"""Files to files: outputs, batches and video."""

"""The backbone and the prior, objects, mounts and toning, registration and motion, and edge-aware filters."""

"""Feature planes, the backbone, registration and edge-aware filters."""

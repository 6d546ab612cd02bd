"""Picture, lookup-table and model files."""

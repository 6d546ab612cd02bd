"""Film: deciding on small frames how to paint each one, and running that from file to file."""

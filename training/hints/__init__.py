"""Makes the weights that select objects and spread hints, from the views that the prior is trained on."""

"""The colour map that matching and printing produce: fitting, storing, baking and rendering it."""

"""The models as users see them: they take pictures, render, save and load."""

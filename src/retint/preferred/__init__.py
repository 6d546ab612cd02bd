"""Finding named objects, such as skin, and moving each towards its preferred colour."""

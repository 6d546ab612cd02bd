"""What all operations on pictures share: their base class, masks and option checks."""

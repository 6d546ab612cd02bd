"""What all operations on pictures share: their base class, inputs, masks and option checks."""

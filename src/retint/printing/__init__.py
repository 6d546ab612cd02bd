"""Learning a printer's correction from scans of its prints."""

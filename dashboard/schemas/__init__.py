"""The parts of the /schemas page."""

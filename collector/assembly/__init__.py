"""Assembly: a pure function from a trace's facts, and those of the traces that continue it, to its calls."""

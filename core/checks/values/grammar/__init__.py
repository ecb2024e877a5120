"""Find dates, times and quantities in what people write. Each reader takes a `Passage`, and is run on it once."""

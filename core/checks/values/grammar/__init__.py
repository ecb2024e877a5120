"""Find dates, times and quantities in what people write. Each reader takes a `Line`, and is run on it once."""

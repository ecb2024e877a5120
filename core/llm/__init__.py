"""Call a language model. Only `client` and `providers` need the `judge` extra."""

"""How all checks read text: one way to split names, one list of stop words, one stemmer."""

"""Review: which calls people look at, and what their labels say about all the others."""

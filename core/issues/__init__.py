"""Problems with a state, an owner and a history. Built on figures, schemas and alerts; reports are built on it."""

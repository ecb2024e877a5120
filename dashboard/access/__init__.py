"""Who may see what: the gate before every request, and the pages that sign people in."""

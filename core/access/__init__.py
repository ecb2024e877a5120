"""Who may do what: roles, accounts, tokens and the audit log."""

"""The shapes that providers and frameworks give to messages. Every convention, and file import, reads them here."""

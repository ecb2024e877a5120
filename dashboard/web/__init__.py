"""What every page and route shares: who is asking, filters, paging, headers and failures."""

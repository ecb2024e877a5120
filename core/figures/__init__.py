"""The figures that the pages show and the API returns, worked out from the rollups."""

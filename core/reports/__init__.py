"""The weekly schema quality report."""

"""SQL templates as tools."""

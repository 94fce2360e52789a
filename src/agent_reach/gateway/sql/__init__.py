"""SQL templates and guarded free queries, as tools."""

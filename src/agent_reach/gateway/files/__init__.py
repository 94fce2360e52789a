"""Files under one declared folder."""

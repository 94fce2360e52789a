"""A graph of named entities: how it is loaded, stored and safely queried."""

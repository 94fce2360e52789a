"""What the router is taught, how far it can be trusted, and what is wrong with a set of skills."""

"""Who is there: the agents, and the skills that they offer."""

"""From a request to the skill that answers it, or to none."""

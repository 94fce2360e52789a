"""From a request to a validated plan, with no language model."""

"""`builtin: coder`: analysis and charts, by Python that the model writes and a sandbox runs."""

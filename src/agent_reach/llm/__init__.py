"""Chat models: their providers, and the one way that a run asks them."""

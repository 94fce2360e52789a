"""The example shop against a real model."""

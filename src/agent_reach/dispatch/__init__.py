"""The one way to call an agent."""

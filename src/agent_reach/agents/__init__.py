"""The built-in agents. Each is an ordinary handler."""

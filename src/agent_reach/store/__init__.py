"""The one SQL store: runs with their real values, and apart from them their masked events."""

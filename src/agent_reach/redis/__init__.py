"""What servers share through Redis. Only `link` imports the client."""

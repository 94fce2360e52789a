"""What servers share through Redis. The client is imported once a link is opened."""

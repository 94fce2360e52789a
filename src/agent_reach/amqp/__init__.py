"""What servers and nodes share over RabbitMQ: the names, the signatures and the connection."""

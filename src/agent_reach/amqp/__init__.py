"""What servers and nodes share over RabbitMQ: the names, the signatures and the connection."""

from importlib.util import find_spec

from agent_reach.errors import ConfigError


def require_extra() -> None:
    if not find_spec("aio_pika"):
        raise ConfigError('RabbitMQ needs aio-pika: run `pip install ".[rabbitmq]"` in a clone.')

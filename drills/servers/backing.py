"""The four services behind a cluster."""

from contextlib import contextmanager

from drills.servers.consul import Consul
from drills.servers.rabbitmq import RabbitMq
from drills.servers.redis import Redis
from drills.servers.sql import Postgres
from drills.servers.together import together


@contextmanager
def backing():
    """Each by name, and the variables that name them in a project's settings."""
    with together(Postgres(), Redis(), RabbitMq(), Consul()) as (postgres, redis, rabbitmq, consul):
        variables = {
            "REACH_STORE_URL": postgres.new_database(),
            "REACH_REDIS_URL": redis.url,
            "REACH_BROKER_URL": rabbitmq.url,
            "REACH_CONSUL_URL": consul.url,
        }
        yield {"PostgreSQL": postgres, "Redis": redis, "RabbitMQ": rabbitmq, "Consul": consul}, variables

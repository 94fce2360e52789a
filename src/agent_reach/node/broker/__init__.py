"""A node that takes its calls from RabbitMQ."""

from agent_reach.node.broker.node import BrokerNode

__all__ = ["BrokerNode"]

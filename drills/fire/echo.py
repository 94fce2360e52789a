"""Publishing RabbitMQ's messages a second time, from outside."""

import asyncio
from contextlib import asynccontextmanager

import aio_pika

_MARK = "x-drill-copy"
_PROPERTIES = ("content_type", "delivery_mode", "correlation_id", "reply_to", "expiration", "message_id", "type")
_EXCHANGES = ("reach.calls", "reach.to-servers", "reach.to-nodes")
_DELAYS_S = (0, 0.02, 0.5)
"""So that copies come before, during and after the work."""


@asynccontextmanager
async def echoing(url, random):
    """The list that it gives grows by the exchange of each copy."""
    copies = []
    async with await aio_pika.connect(url) as connection:
        channel = await connection.channel(publisher_confirms=False)
        queue = await channel.declare_queue(exclusive=True)
        exchanges = {name: await channel.get_exchange(name) for name in _EXCHANGES}

        async def repeat(message):
            if _MARK not in message.headers:
                await asyncio.sleep(random.choice(_DELAYS_S))
                properties = {name: getattr(message, name) for name in _PROPERTIES}
                copy = aio_pika.Message(message.body, headers={**message.headers, _MARK: True}, **properties)
                await exchanges[message.exchange].publish(copy, message.routing_key, mandatory=False)
                copies.append(message.exchange)

        for exchange in exchanges.values():
            await queue.bind(exchange, "#")
        consumer = await queue.consume(repeat, no_ack=True)
        yield copies
        await queue.cancel(consumer)
        await asyncio.sleep(max(_DELAYS_S) + 0.1)

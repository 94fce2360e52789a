"""One connection to RabbitMQ. It is never mended: its owner opens another, and declares its queues anew."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import aio_pika
from aio_pika.abc import AbstractChannel, AbstractExchange, AbstractIncomingMessage, AbstractQueue
from aiormq.exceptions import AMQPError, ChannelInvalidStateError, PublishError
from yarl import URL

from agent_reach.amqp import names
from agent_reach.contracts.cluster import shown

Incoming = AbstractIncomingMessage

_CONNECT_S, _CONFIRM_S, _CLOSE_S = 10, 30, 2
_LONGEST_EXPIRY_S = 49 * 86400
_EXCHANGES = {names.CALLS: "topic", names.TO_SERVERS: "topic", names.TO_NODES: "topic", names.DEAD: "fanout"}
_log = logging.getLogger("agent_reach")


class Connection:
    """Every fault of the broker's is raised as `ConnectionError`."""

    def __init__(self, channel: AbstractChannel, prefix: str) -> None:
        self.channel, self._prefix = channel, prefix
        self.lost = asyncio.Event()
        self._exchanges: dict[str, AbstractExchange] = {}

    def named(self, name: str) -> str:
        return names.prefixed(self._prefix, name)

    async def declare(self) -> None:
        for name, kind in _EXCHANGES.items():
            self._exchanges[name] = await self.channel.declare_exchange(self.named(name), kind, durable=True)
        self.claims = await self.queue(names.CLAIMS, names.TO_SERVERS, names.CLAIMS, durable=True)
        self.dead = await self.queue(names.DEAD, names.DEAD, "", durable=True)

    async def queue(self, name: str, exchange: str, *keys: str, **options: Any) -> AbstractQueue:
        queue = await self.channel.declare_queue(self.named(name), **options)
        for key in keys:
            await queue.bind(self.named(exchange), key)
        return queue

    async def consume(self, queue: AbstractQueue, take: Callable[[Incoming], object], prefetch: int | None) -> str:
        """`take` is called in the order of arrival. With no `prefetch`, nothing is to be acknowledged."""

        async def taken(message: Incoming) -> None:
            take(message)

        if prefetch:
            await self.channel.set_qos(prefetch_count=prefetch)
        return await queue.consume(taken, no_ack=not prefetch)

    async def publish(
        self,
        exchange: str,
        key: str,
        body: bytes,
        *,
        durable: bool = False,
        expires_s: float | None = None,
        **more: Any,
    ) -> bool:
        """Returns once RabbitMQ has confirmed it. False if no queue took it."""
        expiry = None if expires_s is None else min(max(expires_s, 0.001), _LONGEST_EXPIRY_S)
        mode = aio_pika.DeliveryMode.PERSISTENT if durable else None
        message = aio_pika.Message(
            body, content_type="application/x-protobuf", delivery_mode=mode, expiration=expiry, **more
        )
        with faults():
            try:
                async with asyncio.timeout(_CONFIRM_S):
                    await self._exchanges[exchange].publish(message, key)
            except PublishError:
                return False
        return True


@asynccontextmanager
async def signed_in(url: str) -> AsyncIterator[aio_pika.Connection]:
    """Declares nothing."""
    for logger in map(logging.getLogger, ("aiormq", "aio_pika")):  # they log, with tracebacks, what we say in a line
        logger.setLevel(logger.level or logging.CRITICAL)
    with faults():
        raw = aio_pika.Connection(URL(url))
        try:
            await raw.connect(timeout=_CONNECT_S)
            yield raw
        finally:
            with suppress(ConnectionError), faults():
                try:
                    await asyncio.wait_for(raw.close(), _CLOSE_S)
                finally:
                    await raw.close()  # if that failed, this marks it closed, or its finaliser would try again


@asynccontextmanager
async def connected(url: str, prefix: str) -> AsyncIterator[Connection]:
    async with signed_in(url) as raw:
        async with asyncio.timeout(_CONFIRM_S):
            try:
                connection = Connection(channel := await raw.channel(on_return_raises=True), prefix)
            except RuntimeError:  # how the library says that it has closed already
                raise ConnectionError("the connection was closed") from None
            channel.close_callbacks.add(lambda *_: connection.lost.set())
            # A queue that has been deleted under its consumer is declared again by the next connection.
            (await channel.get_underlay_channel()).on_consumer_cancel_callbacks.add(lambda _: connection.lost.set())
            await connection.declare()
        try:
            yield connection
        finally:
            connection.lost.set()


def unreachable(url: str, error: ConnectionError) -> str:
    why = "it has no such virtual host for this user" if "Connection.OpenOk" in str(error) else error
    return f"RabbitMQ at {shown(url)} cannot be used: {why}. Start it, or correct the address."


async def acknowledge(message: Incoming) -> None:
    """On a lost connection, this and `reject` do nothing: the message is delivered again."""
    with suppress(ConnectionError), faults():
        await message.ack()


async def reject(message: Incoming, *, requeue: bool) -> None:
    with suppress(ConnectionError), faults():
        await message.reject(requeue=requeue)


class Tasks:
    """Work that outlives the callback that began it. The library cancels its callbacks when a channel closes."""

    def __init__(self) -> None:
        self.running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        self.running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._ended)
        return task

    async def close(self, within_s: float = 0) -> None:
        if self.running and within_s:
            await asyncio.wait(self.running, timeout=within_s)
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)

    def _ended(self, task: "asyncio.Task[Any]") -> None:
        self.running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, ConnectionError):
            _log.error("A message from RabbitMQ could not be handled", exc_info=error)


@contextmanager
def faults() -> Iterator[None]:
    try:
        yield
    except (AMQPError, ChannelInvalidStateError, OSError, EOFError) as error:
        raise ConnectionError(" ".join(str(error).split()).rstrip(".") or "it did not answer") from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise ConnectionError("the connection was closed") from None  # the library cancels what waits on it

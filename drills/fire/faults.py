"""The faults. Each first has the target hold calls that depend on its victim, so that it strikes work in flight."""

import asyncio
import os
import signal
from contextlib import suppress
from functools import partial
from math import inf
from time import monotonic

from drills.fire.client import RefusedError
from drills.fire.echo import echoing
from drills.fire.evidence import Fault, is_write
from drills.fire.judge import RECOVERY_S, TAKEOVER_S
from drills.fire.traffic import within
from drills.fire.workload import AGENTS

_DOWN_S = 2
_ECHO_S = 8
_TRIES = 12


class Faults:
    def __init__(self, rig, traffic, random):
        self._rig, self._traffic, self._client, self._random = rig, traffic, traffic.client, random

    async def inflict(self, name):
        fault = await FAULTS[name](self, name)
        if fault.takeover_s is None:
            fault.recovered = await self._recovered()
        return fault

    async def _recovered(self, servers=None):
        is_back = await within(RECOVERY_S * 2, partial(self._traffic.is_in_service, servers))
        return monotonic() if is_back else inf

    async def lose_server(self, name, *, pauses):
        """The pause is aimed at the server with the WebSocket, since a silent one is the harder to do without."""
        holder = self._rig.courier_server()
        drawn = self._random.choice(list(self._rig.servers))
        victim = await self._caught_writing(holder if pauses and holder else drawn)
        held = [call for call in await self._traffic.volley(["depot", "courier"], victim) if is_write(call.skill)]
        server = self._rig.servers[victim]
        now, hit = monotonic(), sum(call.caller == victim for call in held)
        fault = Fault(name, now, now, process=victim, cuts_off=("courier",) if victim == holder else (), hit=hit)
        self._client.rotation.remove(victim)
        os.killpg(server.process.pid, signal.SIGSTOP if pauses else signal.SIGKILL)
        try:
            await self._traffic.release()
            taken_over = self._taken_over({call.number for call in held})
            ended, fault.recovered = await asyncio.gather(taken_over, self._recovered())
            fault.takeover_s = ended - fault.struck
        finally:
            if pauses:
                os.killpg(server.process.pid, signal.SIGCONT)
        if not pauses:
            await _restart(server)
        fault.is_back = await self._recovered([victim]) < inf
        self._client.rotation.append(victim)
        return fault

    async def _caught_writing(self, wanted):
        """Any server may take an approved run, so writes are added until it sends both kinds, or else another does."""
        for tries in range(1, _TRIES + 1):
            held = await self._traffic.volley(["desk"], wanted, kinds=("two writes", "other write"))
            busy = [name for name in self._rig.servers if len({c.skill for c in held if c.caller == name}) == 2]
            if wanted in busy or (busy and tries >= _TRIES // 2):
                return wanted if wanted in busy else busy[0]
        return wanted

    async def _taken_over(self, numbers):
        """When other servers had brought these requests' runs to an end, or to a person."""
        runs = {run_id for request in self._traffic.requests if request.number in numbers for run_id in request.results}

        async def have_ended():
            for run_id in list(runs):
                with suppress(RefusedError):
                    run = await self._client.send(self._client.rotation[0], "GET", f"runs/{run_id}")
                    if not run or run["status"] in ("running", "stalled"):
                        break
                    runs.remove(run_id)
            return not runs

        await within(TAKEOVER_S * 2, have_ended)
        return monotonic()

    async def kill_node(self, name, *, agent):
        held = await self._traffic.volley([agent])
        victim = next((call.caller for call in held if call.skill.endswith("_post")), None)
        victim = victim or next(node for node in self._rig.nodes if node.startswith(agent))
        fault = Fault(name, monotonic(), process=victim, hit=sum(call.caller == victim for call in held))
        fault.cuts_off, fault.shakes = ((agent,), ()) if agent == "courier" else ((), (agent,))  # depot has a replica
        return await self._down_and_up(fault, self._rig.nodes[victim], signal.SIGKILL)

    async def restart(self, name, *, service, cuts_off):
        held = await self._traffic.volley(cuts_off or ["courier"])
        fault = Fault(name, monotonic(), cuts_off=cuts_off, hit=len(held))
        server = self._rig.services[service]
        # PostgreSQL's backends each lead a process group, and its own crash signal ends them all.
        await self._down_and_up(fault, server, signal.SIGQUIT if service == "PostgreSQL" else signal.SIGKILL)
        if service == "Consul":  # it has forgotten everything
            listed = partial(server.get, "health/service/agent-reach?passing")

            async def has_all():
                return len(await asyncio.to_thread(listed)) == len(self._rig.servers)

            fault.is_back = await within(RECOVERY_S, has_all)
        return fault

    async def _down_and_up(self, fault, server, number):
        os.killpg(server.process.pid, number)
        await asyncio.to_thread(server.process.wait)
        await self._traffic.release()
        await asyncio.sleep(_DOWN_S)
        await _restart(server)
        fault.over = monotonic()
        return fault

    async def duplicate(self, name):
        """Every message through RabbitMQ, and each submission with a key and each approval. It excuses nothing."""
        fault, before = Fault(name, monotonic()), self._client.doubled
        async with echoing(self._rig.services["RabbitMQ"].url, self._random) as copies:
            self._client.doubles = True
            await self._traffic.volley(AGENTS)
            await asyncio.sleep(1)
            await self._traffic.release()
            await asyncio.sleep(_ECHO_S)
            self._client.doubles = False
        fault.hit, fault.over = len(copies) + self._client.doubled - before if copies else 0, monotonic()
        return fault


async def _restart(server):
    await asyncio.to_thread(server.process.wait)
    await asyncio.to_thread(server.start)


FAULTS = {
    "kill-server": partial(Faults.lose_server, pauses=False),
    "pause-server": partial(Faults.lose_server, pauses=True),
    "kill-broker-node": partial(Faults.kill_node, agent="depot"),
    "kill-socket-node": partial(Faults.kill_node, agent="courier"),
    "duplicate": Faults.duplicate,
    "restart-postgres": partial(Faults.restart, service="PostgreSQL", cuts_off=AGENTS),
    "restart-redis": partial(Faults.restart, service="Redis", cuts_off=AGENTS),
    "restart-rabbitmq": partial(Faults.restart, service="RabbitMQ", cuts_off=("depot",)),
    "restart-consul": partial(Faults.restart, service="Consul", cuts_off=()),
}

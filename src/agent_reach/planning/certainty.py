"""Turns a request's clauses into a plan, and says how far it can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_reach.contracts.plan import Plan
from agent_reach.planning.arguments import Found, Reader, Request
from agent_reach.planning.assembly import Assembly
from agent_reach.planning.calls import Call
from agent_reach.planning.chaining import Chainer
from agent_reach.planning.division import Division, is_foreign
from agent_reach.planning.intent import Intent
from agent_reach.planning.spans import Span, joined, touches


class Judge:
    """Works on one request."""

    def __init__(self, request: Request, reader: Reader, chainer: Chainer, intent: Intent, most_steps: int) -> None:
        self._request, self._reader, self._chainer, self._intent = request, reader, chainer, intent
        self._most_steps = most_steps

    def plan(self, division: Division, aside: Sequence[Span] = ()) -> tuple[Plan, dict[str, str]]:
        """The plan, and the values that its schemas refuse. `aside` asks for nothing, but may lend a value."""
        text, clauses = self._request.text, division.clauses
        assembly = Assembly(text, self._most_steps)
        goals: dict[Span, Call] = {}
        for index, clause in enumerate(clauses):
            if clause.routing.candidates:
                others = [other.span for other in (*reversed(clauses[:index]), *clauses[index + 1 :])]
                others += [*division.called_off, *aside]
                goals[clause.span] = self._chainer.call(clause.offer, clause.span, list(goals.values()), others)
                assembly.add(goals[clause.span], clause.text)
        calls = list(dict.fromkeys(call for goal in goals.values() for call in goal.chain()))
        spans = [each for span, goal in goals.items() for each in self._unread(span, goal, calls, aside)]
        unread = [text[start:end] for start, end in joined([*spans, *(stray.span for stray in division.strays)])]
        refused = {name: text[f.start : f.end] for call in calls for name, f in call.reading.refused.items()}
        doubts = [*assembly.doubts, *(name for span, goal in goals.items() for name in self._borrowed(span, goal))]
        doubts += [name for span, goal in goals.items() for name in self._intent.told_in_passing(goal, span)]
        routed = all(clause.routing.verdict == "routed" for clause in clauses)
        plan = Plan(
            goal=text,
            steps=assembly.steps,
            missing=list(dict.fromkeys(name for call in calls for name in call.missing)),
            certain=routed and not (unread or doubts or refused),
            unread=unread,
            doubts=list(dict.fromkeys(doubts)),
        )
        return plan, refused

    def _borrowed(self, span: Span, goal: Call) -> Iterator[str]:
        """The arguments that took from another clause a foreign value, or a number that they can do without."""
        required = (goal.offer.skill.input_schema or {}).get("required", ())
        for name, values in goal.arguments.items():
            lent = (found for found in values if isinstance(found, Found) and not span[0] <= found.start < span[1])
            if any(
                (f.how == "number" and name not in required) or is_foreign(self._chainer, goal.offer, name, f)
                for f in lent
            ):
                yield name

    def _unread(self, span: Span, goal: Call, calls: Sequence[Call], aside: Sequence[Span]) -> list[Span]:
        """A value counts as read only if some step of the plan takes it."""
        used, chain = [found for call in calls for found in call.found()], goal.chain()
        readings = []
        for call in calls:
            from_here = any(span[0] <= found.start < span[1] for found in call.reading.values.values())
            reading = call.reading if from_here else self._chainer.read(call.offer, span)
            values = {name: found for name, found in reading.values.items() if found in used}
            if len(values) < len(reading.values):
                others = {name: more for name, more in reading.others.items() if name in values}
                unused = [(found.start, found.end) for name, found in reading.values.items() if name not in values]
                spans = tuple(s for s in reading.spans if not touches(s, unused))
                reading = replace(reading, values=values, others=others, spans=spans)
            if values or call in chain:
                readings.append((call.offer.skill, reading))
        readings += [(goal.offer.skill, self._chainer.read(goal.offer, each)) for each in aside]
        phrases = self._reader.unread(self._request, readings, span, self._intent.stories(span))
        return [*((phrase.start, phrase.end) for phrase in phrases), *self._intent.unmet(goal.offer, span)]

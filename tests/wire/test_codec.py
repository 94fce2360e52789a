from datetime import UTC, date
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_reach import Skill, User
from agent_reach.contracts import frames
from agent_reach.contracts.envelope import Earlier, Envelope, Hop, Pause, Reply
from agent_reach.wire import WireError
from agent_reach.wire.codec import encode, node_data, node_frame, server_frame
from agent_reach.wire.v1 import frames_pb2
from agent_reach.wire.v1.value_pb2 import SHAPE_LIST, Value

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
WORDS, NAMES = st.text(max_size=8), st.text("abc订单", min_size=1, max_size=5)
REALS = st.floats(allow_nan=False, allow_infinity=False)
SECONDS = st.floats(0.001, 1e6)
INTEGERS = st.integers() | st.integers(-(10**60), 10**60) | st.sampled_from([2**63 - 1, 2**63, -(2**63), -(2**63) - 1])
VALUES = st.recursive(
    st.none() | st.booleans() | INTEGERS | REALS | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)
TIMES = st.datetimes(timezones=st.none() | st.just(UTC))


def some(model, required=(), **optional):
    return st.fixed_dictionaries(dict(required), optional=optional).map(lambda keys: model(**keys))


def few(items):
    return st.lists(items, max_size=2)


def choice(model, name):
    return st.from_type(model.model_fields[name].annotation)


REPLIES = some(
    Reply,
    {"status": choice(Reply, "status")},
    output=OBJECTS,
    message=WORDS,
    choices=few(OBJECTS),
    happened=st.booleans(),
    fault=choice(Reply, "fault"),
    retry_after_s=st.just(0.0) | SECONDS,
    context_id=WORDS,
    pause=some(Pause, {"skill": WORDS, "arguments": OBJECTS}, memo=OBJECTS),
)
SKILLS = some(
    Skill,
    {"name": NAMES, "description": WORDS},
    examples=few(NAMES | some(dict, {"text": NAMES}, args=OBJECTS, now=TIMES)),
    input_schema=st.sampled_from([{}, {"b": "string", "a": "integer"}]),
    effect=choice(Skill, "effect"),
    durable=st.booleans() | SECONDS,
    approvers=few(WORDS | some(dict, {"roles": NAMES}, when=WORDS)),
    precondition=NAMES,
    roles=few(WORDS),
    cache_s=st.just(0.0) | SECONDS,
    keep=st.booleans(),
    routed=st.booleans(),
    answer=WORDS | some(dict, zh=WORDS, en=WORDS),
    open_ended=some(dict, needs_model=st.booleans(), results=st.just("required")),
)
MANIFESTS = some(
    frames.Manifest,
    {"agent_id": NAMES, "skills": few(SKILLS)},
    description=WORDS,
    version=NAMES,
    timeout_ms=st.integers(1, 86_400_000),
    rate_limit=SECONDS,
    history=st.just("all"),
)
IDS = ("message_id", "context_id", "trace_id", "source_agent_id", "target_agent_id", "skill", "idempotency_key")
ENVELOPES = some(
    Envelope,
    dict.fromkeys(IDS, WORDS) | {"payload": OBJECTS, "ttl": REALS},
    protocol_version=st.integers(0, 3),
    traceparent=WORDS,
    user=some(User, {"id": WORDS}, roles=few(WORDS), attributes=OBJECTS),
    hops=few(some(Hop, {"agent_id": WORDS, "time": TIMES, "status": WORDS})),
    fresh=st.booleans(),
    language=st.just("zh"),
    results=few(some(Earlier, {"step_id": st.integers(0, 99), "skill": WORDS}, status=WORDS, output=OBJECTS)),
    memo=OBJECTS,
)
ASKED = {"message_id": NAMES, "request_id": NAMES}
FROM_NODE = st.one_of(
    some(frames.Hello, {"protocol_version": st.just(1), "manifest": MANIFESTS}),
    some(frames.Described, {"manifest": MANIFESTS}),
    some(frames.Heartbeat, {"version": NAMES}),
    some(frames.Replied, {"message_id": NAMES, "reply": REPLIES}),
    some(frames.Invoke, ASKED | {"skill": NAMES}, payload=OBJECTS),
    some(frames.Remember, ASKED | {"slots": OBJECTS}),
    some(frames.History, ASKED),
    some(frames.Traced, {"message_id": NAMES, "kind": choice(frames.Traced, "kind"), "data": OBJECTS}),
    some(frames.Goodbye),
)
FROM_SERVER = st.one_of(
    some(frames.Call, {"envelope": ENVELOPES, "timeout_s": REALS, "slots": OBJECTS, "history": OBJECTS}),
    some(
        frames.Welcome, {"protocol_version": st.just(1), "heartbeat_s": SECONDS, "frame_bytes": st.integers(0, 2**40)}
    ),
    some(frames.Response, {"request_id": WORDS, "reply": REPLIES}),
    some(frames.Refusal, {"code": choice(frames.Refusal, "code"), "message": WORDS}),
    some(frames.Cancel, {"message_id": WORDS}),
    st.sampled_from([frames.Alive(), frames.Describe()]),
)
FIELD_OF_THE_FUTURE = b"\xfa\x07\x03new"


def replied(value):
    return frames.Replied(message_id="m", reply=Reply.ok({"it": value}))


def arrived(value):
    return node_frame(encode(replied(value))).reply.output["it"]


def by_hand(value, minor=0, **reply):
    reply = {"status": "STATUS_OK", "output": {"keys": ["it"], "values": [value]}} | reply
    return frames_pb2.NodeFrame(major=1, minor=minor, reply={"message_id": "m", "reply": reply})


@SEEDED
@given(FROM_NODE)
def test_a_nodes_frame_arrives_as_it_was_sent(frame):
    # As text, so that 1, 1.0 and true differ, and the order of keys counts.
    assert node_frame(encode(frame)).model_dump_json() == frame.model_dump_json()


@SEEDED
@given(FROM_SERVER)
def test_a_servers_frame_arrives_as_it_was_sent(frame):
    assert server_frame(encode(frame)).model_dump_json() == frame.model_dump_json()


@SEEDED
@given(INTEGERS, st.integers(-60, 60))
def test_a_decimal_arrives_with_its_exact_value(digits, exponent):
    number = Decimal(f"{digits}E{exponent}")
    assert Decimal(str(arrived(number))) == number


@SEEDED
@given(FROM_NODE | FROM_SERVER, st.data())
def test_damaged_bytes_are_read_or_refused_and_raise_nothing_else(frame, data):
    packed = encode(frame)
    at = data.draw(st.integers(0, len(packed) - 1))
    for read in (node_frame, server_frame):
        try:
            got = read(packed[:at] + data.draw(st.binary(max_size=2)) + packed[at + 1 :])
        except WireError as error:
            got = frames.Refusal(code=error.code, message=str(error))
        assert got is None or isinstance(got, frames.NodeFrame | frames.ServerFrame)


def test_other_values_arrive_as_in_json():
    assert arrived([date(2026, 1, 2), (1, 2), {7: "seven"}, float("nan")]) == [
        "2026-01-02",
        [1, 2],
        {"7": "seven"},
        None,
    ]


def test_a_users_token_is_never_sent():
    envelope = Envelope(**dict.fromkeys(IDS, "x"), payload={}, ttl=1, user=User(id="ann", token="s3cret"))
    assert b"s3cret" not in encode(frames.Call(envelope=envelope, timeout_s=1, slots={}, history={}))


def test_the_deepest_value_that_is_written_can_be_read():
    value = 1
    for _ in range(89):
        value = [value]
    assert arrived(value) == value
    with pytest.raises(WireError, match="nested more than 90 deep"):
        arrived([value])


@pytest.mark.parametrize("value", [object(), "\ud800", 10**5000, Decimal("1E999999")], ids=lambda v: type(v).__name__)
def test_what_has_no_form_on_the_wire_is_refused(value):
    with pytest.raises(WireError):
        encode(replied(value))


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"shape": 9},
        {"shape": "SHAPE_OBJECT", "keys": ["lonely"]},
        *({"big_integer": text} for text in ("", "1_0", "１", "9" * 4301)),
        *({"decimal": text} for text in ("NaN", "1e999999999", "1e-9999", " 1")),
    ],
)
def test_a_malformed_value_is_refused_and_its_call_is_named(value):
    with pytest.raises(WireError) as refused:
        node_data(by_hand(value).SerializeToString())
    assert (refused.value.code, refused.value.reply_to) == ("bad_frame", "m")


def test_a_frame_nested_past_the_parsers_limit_is_refused():
    frame = by_hand(Value())
    value = frame.reply.reply.output.values[0]
    for _ in range(150):
        value.shape = SHAPE_LIST
        value = value.values.add()
    with pytest.raises(WireError, match="nested too deep"):
        node_data(frame.SerializeToString())


def test_a_flood_of_empty_messages_is_refused():
    frame = frames_pb2.NodeFrame(major=1, hello={"manifest": {"skills": [{"examples": [{}] * 60_000}]}})
    with pytest.raises(WireError, match="more than 50,000 messages"):
        node_data(frame.SerializeToString())


def test_a_newer_minor_version_is_read_without_what_it_added():
    frame = by_hand({"integer": 7}, minor=9, fault=99)
    frame.reply.reply.MergeFromString(FIELD_OF_THE_FUTURE)
    assert node_frame(frame.SerializeToString() + FIELD_OF_THE_FUTURE) == replied(7)


@pytest.mark.parametrize("read", [node_frame, server_frame])
def test_an_unknown_kind_of_frame_is_ignored_only_if_its_minor_version_is_newer(read):
    assert read(frames_pb2.Version(major=1, minor=9).SerializeToString() + FIELD_OF_THE_FUTURE) is None
    with pytest.raises(WireError, match="no kind"):
        read(frames_pb2.Version(major=1).SerializeToString() + FIELD_OF_THE_FUTURE)


@pytest.mark.parametrize("status", [0, 99])
def test_an_unspecified_or_unknown_status_is_never_taken_for_ok(status):
    with pytest.raises(WireError, match="status"):
        node_frame(by_hand({"integer": 7}, minor=9, status=status).SerializeToString())


def test_a_newer_major_version_is_refused_whatever_else_it_holds():
    packed = frames_pb2.Version(major=2).SerializeToString() + b"\x1a\x01\xff\x62\x01\xff"
    with pytest.raises(WireError, match="Upgrade whichever side is older") as refused:
        node_frame(packed)
    assert refused.value.code == server_frame(packed).code == "unsupported_version"

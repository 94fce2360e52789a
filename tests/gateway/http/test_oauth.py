"""Against an authorization server built on OAuthLib, which is not the library that the client uses."""

import asyncio
import base64
import json
import logging
import ssl
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote
from uuid import uuid4

import pytest
import trustme
from oauthlib import oauth2
from oauthlib.oauth2.rfc6749.grant_types.base import GrantTypeBase

from agent_reach import ReachCenter, User
from agent_reach.errors import ConfigError

SECRET = "cl1ent:s3cret/+value"
EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"
ALICE, BOB = User(id="alice", token="alices-own-token"), User(id="bob", token="bobs-own-token")


class Exchange(GrantTypeBase):
    """RFC 8693, which OAuthLib lacks."""

    def create_token_response(self, request, token_handler):
        try:
            self.validate_client_confidential(request)
            self.validate_scopes(request)
            form = dict(request.decoded_body)
            request.user = self.request_validator.signed_in.get(form["subject_token"])
            if not request.user or form["subject_token_type"] != "urn:ietf:params:oauth:token-type:access_token":
                raise oauth2.InvalidRequestError(f"{form['subject_token']} is not valid", request=request)
        except oauth2.OAuth2Error as error:
            return {}, error.json, error.status_code
        token = token_handler.create_token(request, refresh_token=self.request_validator.gives_refresh)
        self.request_validator.save_bearer_token(token, request)
        return {}, json.dumps(token), 200


class Issuer(oauth2.RequestValidator):
    """Each refresh token works once."""

    def __init__(self, serve, tls=None):
        self.access, self.refresh, self.issued = {}, {"first-refresh-token": "service"}, []
        self.signed_in = {user.token.get_secret_value(): user.id for user in (ALICE, BOB)}
        self.life_s, self.gives_refresh = 3600, False
        grants = {
            "client_credentials": oauth2.ClientCredentialsGrant(self),
            "refresh_token": oauth2.RefreshTokenGrant(self),
            EXCHANGE: Exchange(self),
        }
        bearer = oauth2.BearerToken(self, expires_in=lambda _: self.life_s)
        self.endpoint = oauth2.TokenEndpoint("client_credentials", bearer, grants)
        self.server, self.api = serve(self.token, tls), serve(self.resource)

    def token(self, request):
        headers, body, status = self.endpoint.create_token_response("/", "POST", request.body.decode(), request.headers)
        return status, headers, body.encode()

    def resource(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token in self.signed_in:
            return {"user": self.signed_in[token]}
        return self.access.get(token) or (401, {}, {"error": f"{token} has expired"})

    @property
    def forms(self):
        return [dict(parse_qsl(request.body.decode())) for request in self.server.seen]

    @property
    def grants(self):
        return [form["grant_type"] for form in self.forms]

    def authenticate_client(self, request):
        pair = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        request.client = SimpleNamespace(client_id="reach")
        return (list(map(unquote, pair.split(":"))) if pair else [request.client_id, request.client_secret]) == [
            "reach",
            SECRET,
        ]

    def validate_grant_type(self, *_):
        return True

    def get_default_scopes(self, *_):
        return ["read"]

    def get_original_scopes(self, *_):
        return ["read", "write"]

    def validate_scopes(self, client_id, scopes, *_):
        return set(scopes) <= {"read", "write"}

    def validate_refresh_token(self, token, client, request):
        request.user = self.refresh.pop(token, None)
        return request.user is not None

    def save_bearer_token(self, token, request):
        self.access[token["access_token"]] = {"user": request.user or "service", "scope": token["scope"]}
        self.issued += [token[kind] for kind in ("access_token", "refresh_token") if kind in token]
        if "refresh_token" in token:
            self.refresh[token["refresh_token"]] = request.user


@pytest.fixture
def issuer(serve):
    return Issuer(serve)


def credential(issuer, **changes):
    given = {"token_url": issuer.server.url, "client_id": "reach", "client_secret": SECRET} | changes
    return {"credentials": {"idp": given}, "approval": "never"}


@pytest.fixture
def oauth_tool(http_tool, issuer):
    def make(auth=None, given=None, **fields):
        auth = {"type": "oauth2", "credential": "idp"} | (auth or {})
        return http_tool(issuer.api.url, credential(issuer, **given or {}), auth=auth, **fields)

    return make


async def run(center, user=None, skill="probe", **params):
    return await center.run({"steps": [{"step_id": 1, "skill": skill, "params": params}]}, user=user)


async def hundred(tool):
    return await asyncio.gather(*(tool(n=number) for number in range(100)))


GRANTS = [({}, "client_credentials"), ({"refresh_token": "first-refresh-token"}, "refresh_token")]


@pytest.mark.parametrize(("given", "grant"), GRANTS)
async def test_a_hundred_calls_on_an_expired_token_cause_one_refresh(issuer, oauth_tool, given, grant):
    tool, issuer.life_s = await oauth_tool(given=given), 1
    await tool()
    issuer.life_s = 3600
    await asyncio.sleep(1)
    issuer.access.clear()
    assert {reply.status for reply in await hundred(tool)} == {"ok"}
    assert (issuer.grants, len(issuer.api.seen)) == ([grant] * 2, 101)


@pytest.mark.parametrize(("given", "grant"), GRANTS)
async def test_a_hundred_calls_that_each_meet_a_401_cause_one_refresh(issuer, oauth_tool, given, grant):
    tool = await oauth_tool(given=given)
    await tool()
    issuer.access.clear()
    assert {reply.status for reply in await hundred(tool)} == {"ok"}
    assert issuer.grants == [grant] * 2
    assert len(issuer.api.seen) > 102


async def test_a_write_is_resent_once_after_a_401_under_the_same_key(issuer, oauth_tool):
    tool = await oauth_tool(method="POST")
    await tool()
    issuer.access.clear()
    assert (await tool(n=1)).status == "ok"
    sent = [(request.body, request.headers["Idempotency-Key"]) for request in issuer.api.seen[1:]]
    assert sent == [(b'{"n":1}', "key-1")] * 2


async def test_a_second_401_is_final_and_shows_neither_token(issuer, oauth_tool):
    issuer.api.reply = lambda _: (401, {}, {"refused": issuer.issued})
    reply = await (await oauth_tool())()
    assert (reply.status, len(issuer.api.seen), len(issuer.grants)) == ("failed", 2, 2)
    assert reply.message.endswith('{"refused": ["[secret]", "[secret]"]}')


async def test_an_expiry_reported_inside_a_200_refreshes_too(issuer, oauth_tool):
    issuer.api.reply = lambda _: {"errcode": 0 if len(issuer.issued) > 1 else 42001}
    tool = await oauth_tool(response={"success": {"errcode": 0}, "unauthorized": {"errcode": [40014, 42001]}})
    assert ((await tool()).status, len(issuer.grants)) == ("ok", 2)


@pytest.mark.parametrize(
    "auth",
    [
        {"type": "oauth2"},
        {"type": "OAuth2.0", "grant_type": "client-credentials"},
        {"type": "oauth2_client_credentials"},
        {"type": "clientCredentials"},
    ],
)
async def test_the_grant_has_its_usual_spellings(issuer, oauth_tool, auth):
    reply = await (await oauth_tool(auth | {"scope": ["write", "read"]}))()
    assert (reply.output["scope"], issuer.grants) == ("read write", ["client_credentials"])


async def test_a_client_may_give_its_secret_in_the_body_and_name_an_audience(issuer, oauth_tool):
    assert (await (await oauth_tool(given={"client_auth": "body", "audience": "crm"}))()).status == "ok"
    expected = {"grant_type": "client_credentials", "audience": "crm", "client_id": "reach", "client_secret": SECRET}
    assert issuer.forms == [expected]


async def test_a_token_server_may_have_a_private_ca(serve, http_tool, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issuer = Issuer(serve, context)
    tool = await http_tool(
        issuer.api.url, credential(issuer, ca="ca.pem"), auth={"type": "oauth2", "credential": "idp"}
    )
    assert (await tool()).status == "ok"


async def test_tools_and_operations_share_a_token_only_within_a_scope(issuer, tmp_path):
    def auth(scope):
        return {"type": "oauth2", "credential": "idp", "scope": scope}

    tool = {"tool_type": "api", "endpoint": issuer.api.url}
    files = {
        "config/settings.json": credential(issuer, refresh_token="first-refresh-token"),
        "config/tools/a.json": tool | {"tool_id": "a", "auth": auth("read")},
        "config/tools/b.json": tool | {"tool_id": "b", "auth": auth("write")},
        "api.json": {"openapi": "3.1.0", "paths": {"/c": {"get": {"operationId": "c"}}}},
        "agents/x.json": {"agent_id": "x", "tools": ["a", "b"]},
        "agents/y.json": {"agent_id": "y", "openapi": "api.json", "base_url": issuer.api.url, "auth": auth("read")},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content))
    async with ReachCenter.from_project(tmp_path) as center:
        results = await asyncio.gather(*(run(center, skill=skill) for skill in "abc"))
    assert [result.outputs[1]["scope"] for result in results] == ["read", "write", "read"]
    assert len(issuer.grants) == 2


async def test_a_rotation_is_not_lost_when_the_call_that_began_it_gives_up(issuer, oauth_tool):
    released = threading.Event()
    issuer.server.reply = lambda request: (issuer.token(request), released.wait(30))[0]
    tool = await oauth_tool(given={"refresh_token": "first-refresh-token"})
    call = asyncio.create_task(tool(n=1))
    while not issuer.issued:
        await asyncio.sleep(0.01)
    call.cancel()
    await asyncio.wait([call])
    released.set()
    assert ((await tool(n=2)).status, len(issuer.grants)) == ("ok", 1)


async def test_a_write_that_waits_in_vain_for_a_token_is_not_in_doubt(issuer, oauth_tool):
    released = threading.Event()
    issuer.server.reply = lambda _: released.wait(30) and None
    reply = await (await oauth_tool(method="POST", timeout_ms=4000))()
    released.set()
    assert (reply.status, reply.fault, issuer.api.seen) == ("failed", "unsent", [])


@pytest.mark.parametrize(
    ("answer", "cause", "fault"),
    [
        ((401, {}, {"error": "invalid_client", "error_description": f"not {SECRET}"}), "client: not [secret]", None),
        ((200, {}, b"<html>Sign in</html>"), "holds no bearer token", None),
        ({"access_token": "a\nb"}, "holds no bearer token", None),
        ({"access_token": "a", "expires_in": "soon"}, "holds no bearer token", None),
        ((404, {}, b""), "HTTP 404; check the credential's `token_url`", None),
        ((307, {"Location": "/elsewhere"}, b""), "HTTP 307", None),
        ((503, {}, b""), "HTTP 503", "unsent"),
        (None, "broke off", "unsent"),
    ],
)
async def test_with_no_token_a_write_fails_with_the_cause_and_is_not_sent(issuer, oauth_tool, answer, cause, fault):
    issuer.server.reply = lambda _: answer
    reply = await (await oauth_tool(method="POST"))()
    assert (reply.status, reply.fault, len(issuer.server.seen), issuer.api.seen) == ("failed", fault, 1, [])
    assert cause in reply.message


async def test_a_token_server_that_is_busy_is_asked_again(issuer, oauth_tool):
    issuer.server.reply = lambda request: issuer.token(request) if len(issuer.grants) > 1 else (429, {}, b"")
    assert (await (await oauth_tool())()).status == "ok"


AS_USER = [{"type": "bearer", "as_user": True, "credential": None}, {"as_user": True}, {"grant": EXCHANGE}]


@pytest.mark.parametrize("auth", AS_USER)
async def test_each_user_reaches_the_target_as_themselves(issuer, oauth_tool, auth):
    center, users = (await oauth_tool(auth)).center, [ALICE, BOB] * 10
    results = await asyncio.gather(*(run(center, user, n=number) for number, user in enumerate(users)))
    assert [result.outputs[1]["user"] for result in results] == [user.id for user in users]
    assert issuer.grants == ([] if auth.get("type") else [EXCHANGE] * 2)


@pytest.mark.parametrize("auth", AS_USER[:2])
async def test_with_no_user_it_refuses_and_uses_no_service_account(issuer, oauth_tool, auth):
    reply = await (await oauth_tool(auth))()
    assert (reply.status, issuer.grants, issuer.api.seen) == ("failed", [], [])
    assert "acts as the calling user" in reply.message


@pytest.mark.parametrize("auth", AS_USER[:2])
@pytest.mark.parametrize("user", [User(id="bob"), User(id="alice", token="an-expired-token")])
async def test_a_user_with_no_valid_token_is_asked_to_sign_in_whatever_tokens_are_held(oauth_tool, auth, user):
    center = (await oauth_tool(auth)).center
    assert (await run(center, ALICE, n=1)).status == "done"
    result = await run(center, user, n=2)
    assert (result.status, result.outputs) == ("needs_input", {})
    assert "an-expired-token" not in result.final_answer


async def test_a_users_token_is_refreshed_and_then_exchanged_anew(issuer, oauth_tool):
    center, issuer.gives_refresh = (await oauth_tool({"as_user": True})).center, True
    for number, lost in enumerate([[], [issuer.access], [issuer.access, issuer.refresh]]):
        for tokens in lost:
            tokens.clear()
        assert (await run(center, ALICE, n=number)).outputs[1]["user"] == "alice"
    assert issuer.grants == [EXCHANGE, "refresh_token", "refresh_token", EXCHANGE]


async def test_no_secret_is_logged_or_stored(issuer, oauth_tool, tmp_path, caplog):
    center, issuer.gives_refresh = (await oauth_tool({"as_user": True}, method="POST")).center, True
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.CRITICAL, "oauthlib"):
        caplog.handler.setLevel(logging.DEBUG)
        issuer.api.reply = lambda request: (200 if b"1" in request.body else 401, {}, request.headers)
        results = [await run(center, ALICE, n=1), await run(center, ALICE, n=2)]
        await center.close()
    assert [result.status for result in results] == ["done", "failed"]
    kept = b"".join(path.read_bytes() for path in (tmp_path / ".reach").rglob("*") if path.is_file())
    assert b"Bearer [secret]" in kept
    for secret in (SECRET, "alices-own-token", *issuer.issued):
        assert secret.encode() not in kept
        assert secret not in caplog.text + str(results)


@pytest.mark.parametrize(
    ("auth", "given", "words"),
    [
        ({"type": "oath2"}, {}, "did you mean 'oauth2'"),
        ({"grant": "password"}, {}, "unknown grant 'password'"),
        ({"credential": None}, {}, "`credential` is required"),
        ({"type": "client_credentials", "as_user": True}, {}, "that is a service account"),
        ({"type": "bearer", "as_user": True}, {}, "remove `credential`"),
        ({}, {"client_secret": ""}, "needs `client_secret`"),
        ({"grant": "refresh_token"}, {}, "needs `refresh_token`"),
        ({}, {"token_url": "/token"}, "must be a full URL"),
    ],
)
async def test_a_mistake_in_auth_is_named(oauth_tool, auth, given, words):
    with pytest.raises(ConfigError, match=rf"probe\.json: auth: .*{words}"):
        await oauth_tool(auth, given)


@pytest.fixture
def two_servers(http_tool, issuer, redis_server):
    async def make(auth=None, **given):
        shared = {"context_store_url": f"{redis_server.url}?prefix={uuid4().hex}"}
        settings, auth = credential(issuer, **given) | shared, {"type": "oauth2", "credential": "idp"} | (auth or {})
        return [await http_tool(issuer.api.url, settings, auth=auth, cache_s=0) for _ in range(2)]

    return make


@pytest.mark.parametrize("given", [{}, {"refresh_token": "first-refresh-token"}])
async def test_a_hundred_calls_over_two_servers_make_one_refresh(two_servers, issuer, redis_server, given):
    tools = await two_servers(**given)
    for refreshes in (1, 2):
        replies = await asyncio.gather(*(tools[n % 2]() for n in range(100)))
        assert ({reply.status for reply in replies}, len(issuer.grants)) == ({"ok"}, refreshes)
        issuer.access.clear()
    written = b"".join(path.read_bytes() for path in redis_server.home.rglob("*.aof"))
    assert b":tokens:" in written
    assert not [secret for secret in (*issuer.issued, SECRET, "first-refresh-token") if secret.encode() in written]


async def test_a_refresh_token_that_one_server_rotated_is_used_by_the_other(two_servers, issuer):
    for tool in 2 * await two_servers(refresh_token="first-refresh-token"):
        assert (await tool()).status == "ok"
        issuer.access.clear()
    assert len({form["refresh_token"] for form in issuer.forms}) == len(issuer.forms) == 4


async def test_an_exchanged_token_is_shared_for_its_user_alone(two_servers, issuer):
    one, two = await two_servers({"as_user": True})
    results = [await run(tool.center, user) for tool, user in ((one, ALICE), (two, ALICE), (two, BOB))]
    assert ([result.outputs[1]["user"] for result in results], len(issuer.grants)) == (["alice", "alice", "bob"], 2)


async def test_with_redis_away_only_a_refresh_token_that_may_rotate_waits(two_servers, issuer, redis_server):
    (own, _), (rotating, _) = await two_servers(), await two_servers(refresh_token="first-refresh-token")
    redis_server.stop()
    try:
        assert ((await own()).status, "Redis at" in (await rotating()).message) == ("ok", True)
    finally:
        redis_server.start()
    assert ((await rotating()).status, issuer.grants) == ("ok", ["client_credentials", "refresh_token"])


async def test_a_token_that_was_rotated_as_redis_went_away_is_shared_later(two_servers, issuer, redis_server):
    one, two = await two_servers(refresh_token="first-refresh-token")
    await one()
    issuer.access.clear()
    issuer.server.reply = lambda request: redis_server.stop() or issuer.token(request)
    try:
        assert (await one()).status == "ok"
    finally:
        issuer.server.reply = issuer.token
        redis_server.start()
    assert ((await two()).status, len(issuer.grants)) == ("ok", 2)

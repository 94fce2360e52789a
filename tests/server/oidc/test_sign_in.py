"""Against a small provider on loopback, which checks the client and PKCE, and can spoil its ID tokens."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey
from starlette.applications import Starlette
from starlette.routing import Mount

from agent_reach import AgentNode, ConfigError, ReachCenter, Skill
from agent_reach.server import ReachServer
from agent_reach.server.oidc.attempt import Attempt

KEY = ECKey.generate_key(parameters={"kid": "next"})
SECRET = "a-client-secret-of-more-than-32-bytes"
ANN = {
    "email": "ann@example.com",
    "realm_access": {"roles": ["reviewers"]},
    "https://example.com/org": {"unit": "finance", "number": 7},
}
MAPPING = {
    "roles": {
        "approver": {"realm_access.roles": ["reviewers"]},
        "finance": {"https://example.com/org.unit": "finance"},
        "admin": {"realm_access.roles": "review"},
    },
    "attributes": {"email": "email", "number": "https://example.com/org.number", "phone": "phone_number", "no": "a.b"},
}


def unpadded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def signed(key=KEY, algorithm="ES256", **changes):
    def sign(claims):
        changed = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode({"alg": algorithm, "kid": "next"}, changed, key)

    return sign


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        state, url = self.server, self.server.url
        if self.path == "/keys":
            return self.reply({"keys": [KEY.as_dict(private=False)]})
        if self.path == "/userinfo":
            who = state.holders[self.headers["authorization"].removeprefix("Bearer ")]
            return self.reply({"sub": who, "phone_number": "555"} | state.userinfo)
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        return self.reply({"issuer": url, "jwks_uri": f"{url}/keys", **endpoints} | state.discovery)

    def do_POST(self):
        state, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        if self.path.startswith("/authorization?"):
            asked, code = dict(parse_qsl(urlsplit(self.path).query)) | form, secrets.token_hex()
            state.codes[code] = asked
            answer = {"error": "access_denied"} if "action" in form else {"code": code}
            return self.reply({"location": f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"})
        if "token_endpoint_auth_methods_supported" in state.discovery:
            client = f"{form.get('client_id')}:{form.get('client_secret')}"
        else:
            client = base64.b64decode(self.headers["authorization"].removeprefix("Basic ")).decode()
        if client != f"reach:{SECRET}":
            return self.reply({"error": "invalid_client"}, 401)
        asked, challenge = state.codes.pop(form["code"], {}), hashlib.sha256(form["code_verifier"].encode()).digest()
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (unpadded(challenge), form["redirect_uri"]):
            return self.reply({"error": "invalid_grant"}, 400)
        state.holders[access := secrets.token_hex()], now = asked["sub"], int(time.time())
        claims = {"iss": state.url, "sub": asked["sub"], "aud": "reach", "iat": now, "exp": now + 600, **ANN}
        return self.reply({"access_token": access, "id_token": state.sign(claims | {"nonce": asked["nonce"]})})

    def reply(self, document, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.sign = f"http://127.0.0.1:{server.server_port}", signed()
        server.codes, server.holders, server.discovery, server.userinfo = {}, {}, {}, {}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def settings(provider):
    return lambda **more: {"oidc": {"issuer": provider.url, "client_id": "reach", "client_secret": SECRET, **more}}


async def way_back(browser, who="ann", route="#/inbox", **form):
    login = await browser.get("auth/login", params={"next": route})
    assert login.status_code == 303, login.text
    async with httpx2.AsyncClient(trust_env=False, verify=False, timeout=60) as elsewhere:
        return (await elsewhere.post(login.headers["location"], data={"sub": who, **form})).json()["location"]


async def sign_in(browser, *given, **more):
    return await browser.get(await way_back(browser, *given, **more))


async def test_claims_become_roles_and_attributes_and_tools_get_the_access_token(start_server, provider, settings):
    running, seen = await start_server(ReachCenter(), settings(**MAPPING, userinfo=True)), []
    skills = [Skill(name="whoami", description="Who am I", effect="read")]
    await running.center.register(
        AgentNode(agent_id="desk", skills=skills, handler=lambda context, _: seen.append(context["user"]) or {})
    )
    browser = await running.client(None)
    assert (await browser.get("/auth/options")).json() == {"oidc": True}

    back = await sign_in(browser, route="#/runs/abc?tab=trace")
    assert back.headers["location"] == f"{running.url}/console/#/runs/abc?tab=trace"
    assert list(browser.cookies) == ["reach_session"]
    me = (await browser.get("/v1/me")).json()
    assert (me["id"], me["roles"]) == ("oidc:ann", ["user", "approver", "finance"])

    await browser.post("/v1/runs", json={"plan": {"goal": "who", "steps": [{"step_id": 1, "skill": "whoami"}]}})
    assert seen[0].attributes == {"email": "ann@example.com", "number": 7, "phone": "555"}
    token = seen[0].token.get_secret_value()
    assert provider.holders == {token: "ann"}
    assert not any(token.encode() in file.read_bytes() for file in running.center.runtime.folder.glob("reach.db*"))
    provider.userinfo = {"sub": "bob"}
    assert "of another person" in (await sign_in(browser)).text


async def test_only_the_browser_that_began_a_sign_in_can_end_it_and_only_once(start_server, settings):
    running = await start_server(ReachCenter(), settings())
    browser, other = await running.client(None), await running.client(None)
    url = await way_back(browser)
    assert (await other.get(url)).status_code == 403
    await other.get("/auth/login")
    assert (await other.get(url)).status_code == 403
    assert (await browser.get(url + "&iss=https://another.example")).status_code == 403

    cookie = browser.cookies["reach_sign_in"]
    assert (await browser.get(url)).status_code == 303
    other.cookies.clear()
    again = await other.get(url, headers={"Cookie": f"reach_sign_in={cookie}"})
    assert (again.status_code, "refused the code" in again.text) == (403, True)
    denied = await sign_in(other, action="deny")
    assert (denied.status_code, "access_denied" in denied.text) == (403, True)
    assert (await other.get("/v1/me")).status_code == 401


async def test_an_id_token_that_fails_any_check_opens_no_session(start_server, provider, settings):
    browser = await (await start_server(ReachCenter(), settings())).client(None)

    spoilt = {
        "issuer": signed(iss="https://another.example"),
        "audience": signed(aud="another"),
        "party": signed(aud=["reach", "another"], azp="another"),
        "expired": signed(exp=1_000_000),
        "no expiry": signed(exp=None),
        "future": signed(iat=9_000_000_000),
        "nonce": signed(nonce="another"),
        "no nonce": signed(nonce=None),
        "no subject": signed(sub=None),
        "access token": signed(at_hash="A" * 22),
        "key": signed(ECKey.generate_key()),
        "shared secret": signed(OctKey.import_key(SECRET), "HS256"),
        "unsigned": lambda claims: ".".join(unpadded(json.dumps(x).encode()) for x in ({"alg": "none"}, claims)) + ".",
        "no token": lambda _: "a.b",
    }
    for fault, provider.sign in spoilt.items():
        response = await sign_in(browser)
        assert (fault, response.status_code, "ID token is not valid" in response.text) == (fault, 403, True)
    assert (await browser.get("/v1/me")).status_code == 401
    provider.sign = signed()
    assert (await sign_in(browser)).status_code == 303


async def test_with_no_prefix_the_ids_of_the_admin_and_of_nodes_are_refused(start_server, settings):
    running = await start_server(ReachCenter(), settings(id_prefix=""))
    await running.token("stock", "node")
    browser = await running.client(None)
    assert [(await sign_in(browser, who)).status_code for who in ("admin", "stock", "bob")] == [403, 403, 303]
    assert (await browser.get("/v1/me")).json()["id"] == "bob"


@pytest.mark.parametrize(("more", "why"), [({"default_roles": []}, "no role"), ({"id_claim": "email"}, "verified")])
async def test_a_person_with_no_role_or_an_unverified_id_is_refused(start_server, settings, more, why):
    response = await sign_in(await (await start_server(ReachCenter(), settings(**more))).client(None))
    assert (response.status_code, why in response.text) == (403, True)


async def test_a_provider_that_names_another_issuer_is_not_used_until_it_is_mended(start_server, provider, settings):
    browser = await (await start_server(ReachCenter(), settings())).client(None)
    provider.discovery = {"issuer": "https://another.example"}
    response = await browser.get("/auth/login")
    assert (response.status_code, "server.oidc.issuer" in response.text) == (502, True)
    provider.discovery = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert (await sign_in(browser)).status_code == 303


async def test_a_wrong_client_secret_is_named_as_the_fault_and_not_shown(start_server, settings):
    running = await start_server(ReachCenter(), settings(client_secret="mistyped"))
    response = await sign_in(await running.client(None))
    assert (response.status_code, "invalid_client" in response.text, "mistyped" in response.text) == (502, True, False)


async def test_it_works_under_a_prefix(settings):
    server = ReachServer(ReachCenter(), settings())
    transport = httpx2.ASGITransport(Starlette(routes=[Mount("/reach", server)]))
    async with (
        server.lifespan(),
        httpx2.AsyncClient(transport=transport, base_url="https://host.test/reach/") as browser,
    ):
        back = await sign_in(browser, route="https://another.example/")
        assert back.headers["location"] == "https://host.test/reach/console/"
        assert all("Secure" in one and "HttpOnly" in one for one in back.headers.get_list("set-cookie"))
        assert (await browser.get("v1/me")).json()["id"] == "oidc:ann"
        query = parse_qs(urlsplit((await browser.get("auth/login")).headers["location"]).query)
        assert query["redirect_uri"] == ["https://host.test/reach/auth/callback"]


async def test_with_no_provider_there_is_no_such_sign_in(start_server):
    browser = await (await start_server(ReachCenter())).client(None)
    assert (await browser.get("/auth/options")).json() == {"oidc": False}
    assert (await browser.get("/auth/login")).status_code == 404


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ({"issuer": "http://id.example.com"}, "https"),
        ({"roles": {"node": {"groups": "all"}}}, "for programs"),
        ({"parameters": {"state": "fixed"}}, "server's own"),
    ],
)
def test_unsafe_settings_are_refused(settings, more, why):
    with pytest.raises(ConfigError, match=why):
        ReachServer(ReachCenter(), settings(**more))


@given(st.text() | st.text("/\\#%@.:;ab\r\n").map("#/".__add__))
def test_the_page_to_come_back_to_is_only_ever_a_fragment(route):
    begun = Attempt.begin(route)
    resumed = Attempt.resume(begun.cookie, begun.state)
    assert resumed == begun
    url = f"https://host.test/console/{resumed.route}"
    assert urlsplit(url)[:4] == ("https", "host.test", "/console/", "")
    assert url.isprintable()
    assert Attempt.resume(route, begun.state) is None

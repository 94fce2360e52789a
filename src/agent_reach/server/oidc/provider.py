"""The exchanges with the provider: discovery, the code, the ID token and userinfo."""

import asyncio
import json
import re
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry
from pydantic import AfterValidator, BaseModel, ValidationError

from agent_reach.contracts.model import problems
from agent_reach.contracts.oidc import OidcSettings, protected
from agent_reach.errors import ConfigError
from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import Authorization, bearer, fits_a_header, revealed
from agent_reach.gateway.tool import ToolError
from agent_reach.server.oidc.attempt import Attempt
from agent_reach.server.refusals import RefusalError

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
_TIMEOUT_S = 15
_REPLY_BYTES = 1_000_000
_DISCOVERY_S = 3600
_LEEWAY_S = 60
_ERROR_CODE = re.compile(r"[a-z_]{1,60}")

Address = Annotated[str, AfterValidator(protected)]


class Metadata(BaseModel):
    issuer: str
    authorization_endpoint: Address
    token_endpoint: Address
    jwks_uri: Address
    userinfo_endpoint: Address | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]
    authorization_response_iss_parameter_supported: bool = False


class Provider:
    """Each method raises `RefusalError`."""

    def __init__(self, settings: OidcSettings) -> None:
        self._settings = settings
        try:
            self.client = HttpClient(_REPLY_BYTES, Path(settings.ca) if settings.ca else None)
        except (ValueError, OSError) as error:
            raise ConfigError(f"server.oidc.ca: {error}") from None
        self._discovered: tuple[Metadata, float] | None = None

    async def sign_in_page(self, attempt: Attempt, redirect_uri: str) -> str:
        settings = self._settings
        further: dict[str, Any] = settings.parameters | {
            "nonce": attempt.nonce,
            "code_challenge": create_s256_code_challenge(attempt.verifier),
            "code_challenge_method": "S256",
        }
        page, scope = (await self._metadata()).authorization_endpoint, list(dict.fromkeys(["openid", *settings.scopes]))
        return prepare_grant_uri(page, settings.client_id, "code", redirect_uri, scope, attempt.state, **further)

    async def redeem(
        self, answer: Mapping[str, str], attempt: Attempt, redirect_uri: str
    ) -> tuple[dict[str, Any], str]:
        """The person's claims and access token, for the query with which the provider sent them back."""
        if "error" in answer or not answer.get("code"):
            raise RefusalError(403, f"The provider did not sign you in ({_error_in(answer)}).")
        metadata = await self._metadata()
        names_itself = "iss" in answer or metadata.authorization_response_iss_parameter_supported
        if names_itself and answer.get("iss") != metadata.issuer:
            raise RefusalError(403, "The answer is not from the provider that was asked.")
        tokens = await self._tokens(metadata, answer["code"], attempt, redirect_uri)
        id_token, access_token = tokens.get("id_token"), tokens.get("access_token")
        if not (isinstance(id_token, str) and isinstance(access_token, str) and fits_a_header(access_token)):
            raise RefusalError(502, "The provider's reply lacks an ID token or an access token.")
        claims = await self._verified(metadata, id_token, access_token, attempt)
        if self._settings.userinfo and metadata.userinfo_endpoint:
            more = await self._json("userinfo", metadata.userinfo_endpoint, authorization=bearer(access_token))
            if more.get("sub") != claims["sub"]:
                raise RefusalError(403, "The provider's userinfo is of another person than its ID token.")
            claims = more | claims
        return claims, access_token

    async def _metadata(self) -> Metadata:
        if self._discovered and monotonic() < self._discovered[1]:
            return self._discovered[0]
        issuer = self._settings.issuer.rstrip("/")
        try:
            metadata = Metadata.model_validate(
                await self._json("discovery", f"{issuer}/.well-known/openid-configuration")
            )
        except ValidationError as error:
            raise RefusalError(502, f"The provider's discovery document is unusable: {problems(error)[0]}") from None
        if metadata.issuer.rstrip("/") != issuer:
            raise RefusalError(502, f"The provider calls itself {metadata.issuer[:200]}. Check `server.oidc.issuer`.")
        self._discovered = metadata, monotonic() + _DISCOVERY_S
        return metadata

    async def _tokens(self, metadata: Metadata, code: str, attempt: Attempt, redirect_uri: str) -> dict[str, Any]:
        secret = revealed(self._settings.client_secret)
        takes_basic = "client_secret_basic" in metadata.token_endpoint_auth_methods_supported
        method = ("client_secret_basic" if takes_basic else "client_secret_post") if secret else "none"
        form = prepare_token_request("authorization_code", "", redirect_uri, code=code, code_verifier=attempt.verifier)
        url, headers, body = ClientAuth(self._settings.client_id, secret, method).prepare(
            "POST", metadata.token_endpoint, {"Content-Type": "application/x-www-form-urlencoded"}, form
        )
        return await self._json("token", url, body.encode() if isinstance(body, str) else body, dict(headers))

    async def _verified(self, metadata: Metadata, id_token: str, access_token: str, attempt: Attempt) -> dict[str, Any]:
        """The keys are fetched for each sign-in, so a key that the provider adds or withdraws counts at once."""
        published: Any = await self._json("keys", metadata.jwks_uri)
        expected = {"nonce": attempt.nonce, "client_id": self._settings.client_id, "access_token": access_token}
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            token = jwt.decode(id_token, KeySet.import_key_set(published), registry=registry)
            options: Any = {"iss": {"essential": True, "value": metadata.issuer}, "sub": {"essential": True}}
            claims = CodeIDToken(token.claims, token.header, options, expected)
            claims.validate(leeway=_LEEWAY_S)
        except (JoseError, ValueError, KeyError, TypeError) as error:
            raise RefusalError(403, f"The provider's ID token is not valid ({str(error)[:200]}).") from None
        return dict(claims)

    async def _json(
        self,
        what: str,
        url: str,
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
        authorization: Authorization | None = None,
    ) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                response = await self.client.request(
                    "POST" if body else "GET",
                    url,
                    body=body,
                    headers={"Accept": "application/json", **(headers or {})},
                    authorization=authorization or Authorization(),
                    writes=False,
                    redirects=False,
                )
        except (ToolError, TimeoutError) as error:
            cause = str(error) or f"no answer in {_TIMEOUT_S} s"
            raise RefusalError(502, f"The provider's {what} endpoint cannot be reached: {cause}") from None
        try:
            document = json.loads(response.text)
        except (ValueError, RecursionError):
            document = None
        if not isinstance(document, dict):
            raise RefusalError(502, f"The provider's {what} endpoint gave no JSON object (HTTP {response.status}).")
        if document.get("error") == "invalid_grant":
            raise RefusalError(403, "The provider refused the code, which may be used or too old. Sign in again.")
        if response.status != HTTPStatus.OK:
            fault = f"answered HTTP {response.status} ({_error_in(document)})"
            raise RefusalError(502, f"The provider's {what} endpoint {fault}. Check `server.oidc`.")
        return document


def _error_in(answer: Mapping[str, Any]) -> str:
    """Only the code: anyone can write a description into a link."""
    code = str(answer.get("error", ""))
    return code if _ERROR_CODE.fullmatch(code) else "no reason given"

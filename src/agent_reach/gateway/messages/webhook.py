"""JSON posted to any receiver, signed as the Standard Webhooks specification says."""

import base64
import hmac
from dataclasses import dataclass
from uuid import uuid4

from agent_reach.contracts.values import digest
from agent_reach.gateway.http.layout import as_body
from agent_reach.gateway.http.reading import Reading
from agent_reach.gateway.messages.posting import Post, Service
from agent_reach.gateway.messages.template import Document
from agent_reach.gateway.tool import Call

_ENCODED = "whsec_"


@dataclass(frozen=True)
class Webhook(Service):
    document: Document
    reading: Reading | None = None

    def post(self, call: Call, secret: str, now: float) -> Post:
        body, key = as_body(self.document.filled(call.arguments)), call.idempotency_key or uuid4().hex
        headers = {"Idempotency-Key": key}
        if not secret:
            return Post(body, headers=headers)
        message_id, timestamp = f"msg_{digest(key)[:32]}", str(int(now))
        signed = signature(secret, message_id, timestamp, body)
        headers |= {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": f"v1,{signed}"}
        return Post(body, headers=headers, signature=signed)


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    signed = hmac.digest(signing_key(secret), f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return base64.b64encode(signed).decode()


def signing_key(secret: str) -> bytes:
    """Raises `ValueError`."""
    if not secret.startswith(_ENCODED):
        return secret.encode()
    encoded = secret.removeprefix(_ENCODED)
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise ValueError(f"what follows {_ENCODED} in the secret is not Base64; copy it again") from None

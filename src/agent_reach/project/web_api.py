"""The keys that an HTTP tool and an OpenAPI agent share."""

import re
from typing import Annotated

from pydantic import Field

from agent_reach.contracts.model import Declared
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.gateway.http.authorizers import Fixed
from agent_reach.gateway.http.connector import Service
from agent_reach.gateway.http.credentials import fits_a_header
from agent_reach.gateway.http.layout import SET_BY_THE_CLIENT
from agent_reach.gateway.http.paging import Paging
from agent_reach.gateway.http.reading import Reading
from agent_reach.project.auth import Auth, client_for
from agent_reach.project.findings import Place
from agent_reach.project.resources import Resources

_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")


class WebApi(Declared):
    auth: Auth | None = None
    headers: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = {}
    ca: str | None = None
    response: Reading | None = None
    paging: Paging | None = None

    def service(self, place: Place, resources: Resources) -> Service:
        authorizer = self.auth.authorizer(place, resources) if self.auth else Fixed()
        client, reading = resources.http, self.response or Reading()
        with place.checking("ca"):
            client = client_for(self.ca, resources)
        for name, text in self.headers.items():
            if name.lower() in authorizer.fills | SET_BY_THE_CLIENT:
                place.fault(f"headers.{name}", "is set by `auth` or by the client; remove it")
            else:
                check_header(name, text, place)
        items = self.paging and self.paging.items
        if items and reading.data and not f"{items}.".startswith(f"{reading.data}."):
            place.fault("paging.items", f"a path starts at the top of the reply, so begin it with {reading.data!r}")
        return Service(client, authorizer, self.headers, reading)


def check_header(name: str, text: str, place: Place) -> None:
    if not (_HEADER_NAME.fullmatch(name) and fits_a_header(text)):
        place.fault(f"headers.{name}", "write a name with no spaces, and one line of ASCII as its value")


def paged(output: Schema | None) -> Schema | None:
    if not output or not (fields := fields_of(output)):
        return output
    return output | {"properties": fields | {"truncated": {"type": "boolean"}}}

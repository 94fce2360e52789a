import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach import ReachCenter
from agent_reach.contracts.schema import expand
from agent_reach.project.openapi.references import Node
from agent_reach.project.openapi.schemas import input_field, output_field

AGENT = "agents/pets.yaml"
DOCUMENT = """
openapi: 3.0.3
servers: [{url: /v0}, {url: 'http://127.0.0.1:{port}/v1', variables: {port: {default: PORT}}}]
paths:
  /pets:
    get:
      operationId: searchPets
      summary: Search for pets
      description: "Finds **pets** by [name](https://example.com/docs).\\n\\n## Changes\\n| a | b |"
      parameters:
        - {name: q, in: query, required: true, schema: {type: String}}
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: X-Shelter, in: header, schema: {type: int}}
        - {name: X-API-Key, in: header, required: true, schema: {type: string}}
      responses:
        200: {content: {application/json: {example: '[{"id": 7, "name": "Rex"}]'}}}
    put:
      operationId: replacePets
      requestBody: {required: true, content: {application/json: {schema: {type: array}}}}
  /pets/{pet_id}:
    parameters: [{name: pet_id, in: path, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}]
    get:
      responses: {200: {content: {application/json: {schema: {$ref: 'parts/pet.yaml#/Pet'}}}}}
    patch:
      operationId: updatePet
      parameters: [{name: notify, in: query, schema: {type: boolean}}]
      requestBody: {content: {application/json: {schema: {$ref: 'parts/pet.yaml#/Pet'}}}}
    post:
      operationId: uploadPhoto
      requestBody: {content: {image/png: {}}}
"""
PET = """
Named: {required: [id, name], properties: {id: {type: integer, readOnly: true}, name: {type: string}}}
Pet:
  allOf:
    - $ref: '#/Named'
    - properties:
        breed: {type: string, nullable: true, default: mixed}
        weight: {type: integer}
        mother: {$ref: '#/Pet'}
"""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, json.loads(body) if body else None))
        self.server.headers = self.headers
        self.send_response(200)
        self.end_headers()
        pet = {"id": 7, "name": "Rex", "breed": "collie", "weight": 20.5, "mother": None}
        self.wfile.write(json.dumps([pet, pet | {"id": 8}] if "q=" in self.path else pet).encode())

    do_GET = do_PUT = do_PATCH = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files(port=9, document=DOCUMENT):
    return {
        "config/settings.yaml": "+credentials: {shelter: s3cret}\napproval: never\n",
        AGENT: "agent_id: pets\nopenapi: api.yaml\nauth: {type: api_key, credential: shelter}\n",
        "api.yaml": document.replace("PORT", str(port)),
        "parts/pet.yaml": PET,
    }


@pytest.fixture
async def pets(write, server):
    async with ReachCenter.from_project(write(files(server.server_port))) as center:
        yield center


async def run(center, skill, **params):
    return await center.run({"steps": [{"step_id": 1, "skill": skill, "params": params}]})


async def test_each_operation_that_takes_json_is_a_skill(load):
    project = load(files())
    skills = {skill.name: skill for skill in (await project.agents())[1].skills}
    effects = {"searchPets": "read", "replacePets": "write", "get_pets_pet_id": "read", "updatePet": "write"}
    assert {name: skill.effect for name, skill in skills.items()} == effects
    assert skills["searchPets"].description == "Search for pets. Finds pets by name."
    assert skills["updatePet"].input_schema["required"] == ["pet_id", "name"]
    assert "'uploadPhoto' is not offered, because its body is image/png" in project.notices[0]


async def test_arguments_go_where_the_document_says(pets, server):
    await run(pets, "searchPets", q="a&b", tags=["old", "calm"], **{"X-Shelter": 3})
    assert (server.headers["X-Shelter"], server.headers["X-API-Key"]) == ("3", "s3cret")
    await run(pets, "updatePet", pet_id=7, notify=True, name="Rex", mother={"name": "Bo", "breed": None})
    await run(pets, "replacePets", body=[1])
    assert server.seen == [
        ("GET", "/v1/pets?q=a%26b&tags=old%2Ccalm", None),
        ("PATCH", "/v1/pets/7?notify=true", {"name": "Rex", "mother": {"name": "Bo", "breed": None}}),
        ("PUT", "/v1/pets", [1]),
    ]


async def test_a_request_is_answered_through_a_search(pets, server):
    result = await pets.route("What breed is the pet Rex?")
    assert (result.status, result.outputs[2]["breed"]) == ("done", "collie")
    assert [path for _, path, _ in server.seen] == ["/v1/pets?q=Rex", "/v1/pets/7"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("openapi: 3.0.3", "swagger: '2.0'", ["api.yaml: openapi", "convert it"]),
        ("paths:", "pathz:", ["api.yaml: paths", "no operations"]),
        ("servers:", "x-servers:", [f"{AGENT}: base_url", "add one"]),
        ("#/Pet", "#/Pat", ["api.yaml: paths./pets/{pet_id}.get", "did you mean 'Pet'"]),
        ("parts/pet.yaml", "parts/cat.yaml", ["paths./pets/{pet_id}.patch", "cannot read"]),
        ("parts/pet.yaml", "http://127.0.0.1:9/pet.yaml", ["is not fetched", "save that file"]),
        ("name: notify, ", "", ["paths./pets/{pet_id}.patch: parameters.0 needs"]),
        ("paths:", "paths: [", ["api.yaml: line", "invalid YAML"]),
    ],
)
def test_a_broken_document_is_refused_with_file_field_and_remedy(refusal, old, new, words):
    message = refusal(files(document=DOCUMENT.replace(old, new)))
    assert all(each in message for each in words), message


def test_a_missing_document_is_a_fault_of_the_agent(refusal):
    assert f"{AGENT}: openapi: there is no file 'api.yaml'" in refusal(files() | {"api.yaml": None})


KEYS = ["type", "properties", "items", "allOf", "oneOf", "enum", "required", "default", "pattern", "minimum", "id"]
SLOPPY = st.recursive(
    st.sampled_from([None, True, 3, "string", "array", "file", "(", {"$ref": "#"}]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@given(st.dictionaries(st.sampled_from(KEYS), SLOPPY, max_size=4), SLOPPY)
def test_any_sloppy_schema_becomes_a_valid_one(schema, example):
    node = Node(schema, Path("api.yaml"), {Path("api.yaml"): schema})
    fields = {"given": input_field(node), "returned": output_field(node, [example])}
    assert expand({"type": "object", "properties": fields})["properties"] == fields


COMPANY = """
openapi: 3.1.0
paths:
  /staff:
    get:
      operationId: listStaff
      parameters:
        - {name: pageNo, in: query, required: true, schema: {type: integer}}
        - {name: X-Tenant, in: header, required: true, schema: {type: string}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: range, in: query, schema: {type: object}}
        - {name: sort, in: query, explode: false, schema: {type: object}}
        - {name: raw, in: query, content: {application/json: {schema: {type: object}}}}
      responses: {200: {content: {application/json: {example: {code: 0, data: {list: [{id: 1}], total: 1}}}}}}
    post:
      operationId: addStaff
      requestBody:
        content: {application/x-www-form-urlencoded: {schema: {properties: {name: {}, teams: {type: array}}}}}
  /staff/{id}:
    get:
      operationId: getStaff
      responses: {200: {content: {application/json: {example: {id: 1, teams: [a]}}}}}
    patch:
      operationId: renameStaff
      requestBody: {content: {application/merge-patch+json: {schema: {properties: {name: {}}}}}}
"""
COMPANY_AGENT = """
agent_id: staff
openapi: api.yaml
base_url: http://127.0.0.1:PORT
headers: {X-Tenant: acme}
response: {success: {code: 0}, message: msg, data: data}
paging: {by: page, parameter: pageNo, total: data.total}
"""


class Company(Handler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((unquote(self.path), self.headers["X-Tenant"], self.headers["Content-Type"], body))
        data = {"list": [{"id": int(self.path[-1])}], "total": 2} if "pageNo" in self.path else {"id": 1, "teams": []}
        self.send_response(200)
        self.end_headers()
        reply = {"code": 9, "msg": "has left"} if self.path == "/staff/9" else {"code": 0, "data": data}
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = answer  # noqa: N815


def company_files(port=9):
    return files(document=COMPANY) | {AGENT: COMPANY_AGENT.replace("PORT", str(port))}


@pytest.fixture
async def company(write, server):
    server.RequestHandlerClass = Company
    async with ReachCenter.from_project(write(company_files(server.server_port))) as center:
        yield center


async def test_an_agent_unwraps_its_replies_and_pages_the_operations_that_list(company):
    skills = {skill.name: skill for agent in company.agents for skill in agent.skills}
    assert list(skills["listStaff"].input_schema["properties"]) == ["filter", "range", "sort", "raw"]
    assert list(skills["listStaff"].output_schema["properties"]) == ["list", "total", "truncated"]
    assert list(skills["getStaff"].output_schema["properties"]) == ["id", "teams"]
    assert (await run(company, "listStaff")).outputs[1] == {
        "list": [{"id": 1}, {"id": 2}],
        "total": 2,
        "truncated": False,
    }
    assert (await run(company, "getStaff", id=1)).outputs[1] == {"id": 1, "teams": []}
    refused = await run(company, "getStaff", id=9)
    assert (refused.status, "has left" in refused.final_answer) == ("failed", True)


async def test_objects_and_bodies_are_written_as_the_document_says(company, server):
    await run(company, "listStaff", filter={"a": {"b": 1}}, range={"min": 1, "pageNo": 5}, sort={"age": "up"}, raw={})
    await run(company, "addStaff", name="a&b", teams=[1, 2])
    await run(company, "renameStaff", id=1, name="Bo")
    assert server.seen[1:] == [
        ("/staff?filter[a][b]=1&min=1&sort=age,up&raw={}&pageNo=2", "acme", None, b""),
        ("/staff", "acme", "application/x-www-form-urlencoded", b"name=a%26b&teams=1&teams=2"),
        ("/staff/1", "acme", "application/merge-patch+json", b'{"name":"Bo"}'),
    ]


def test_paging_that_fits_no_operation_is_a_fault(refusal):
    written = company_files()
    assert f"{AGENT}: paging: no GET operation" in refusal(written | {AGENT: written[AGENT].replace("pageNo", "p")})

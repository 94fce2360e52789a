"""The deployment files, against their formats' validators and against the product. No container is run."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import kubernetes_validate
import pytest
from dockerfile_parse import DockerfileParser
from ruamel.yaml import YAML
from typer.main import get_command

from agent_reach import AgentNode, ReachCenter
from agent_reach.cli.app import app
from agent_reach.server import ReachServer
from agent_reach.server.api import health
from drills.servers.process import NotInstalledError, program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = {
    name: f"given{name}" for name in ("REACH_API_TOKEN", "POSTGRES_PASSWORD", "REDIS_PASSWORD", "RABBITMQ_PASSWORD")
}
PROBES = {route.path for route in health.router.routes}
MANIFESTS = [one for path in sorted(DEPLOY.glob("kubernetes/*.yaml")) for one in YAML(typ="safe").load_all(path)]
PODS = {one["metadata"]["name"]: one["spec"]["template"] for one in MANIFESTS if one["kind"] == "Deployment"}


def parsed(*arguments):
    """The options of a `reach` command, as its own parser reads them."""
    command, arguments = get_command(app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    return command.make_context("reach", arguments).params


def instructions(name):
    with (ROOT / "Dockerfile").open("rb") as file:
        return [one["value"] for one in DockerfileParser(fileobj=file).structure if one["instruction"] == name]


def compose_config(**variables):
    try:
        command = [
            program("docker-compose"),
            "--env-file",
            os.devnull,
            "--profile",
            "node",
            "config",
            "--format",
            "json",
        ]
    except NotInstalledError as error:
        pytest.skip(str(error))
    return subprocess.run(command, cwd=DEPLOY, env=variables, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def compose():
    done = compose_config(**SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture
def image_server(shop_folder, monkeypatch):
    """A server of the image's project, not started, with those variables and perhaps other settings."""

    def load(variables, settings=None):
        shutil.copytree(DEPLOY / "shop", shop_folder, dirs_exist_ok=True)
        if settings:
            (shop_folder / "config/settings.yaml").write_text(settings)
        for name, value in variables.items():
            monkeypatch.setenv(name, str(shop_folder / "shop.db") if name == "SHOP_DATABASE" else value)
        return ReachServer(ReachCenter.from_project(shop_folder))

    return load


def agent_named(target):
    module, name = target.split(":")
    return runpy.run_path(DEPLOY / f"shop/{module}.py")[name]


def test_the_image_installs_the_lock_file_with_extras_that_exist():
    extras = set(re.findall(r"--extra ([\w-]+)", " ".join(instructions("ARG"))))
    offered = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {"server", "postgres", "redis", "rabbitmq", "compliance"} <= extras <= set(offered)
    syncs = [line.split() for line in instructions("RUN") if line.startswith("uv sync")]
    assert [{"--locked", "--no-dev", "$EXTRAS"} <= set(words) for words in syncs] == [True, True]


def test_what_the_image_copies_exists_and_is_all_that_reaches_the_builder():
    copied = {path for line in instructions("COPY") if "--from" not in line for path in line.split()[:-1]}
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert (rules[0], {rule[1:] for rule in rules if rule.startswith("!")}) == ("*", copied)
    assert [path for path in copied if not (ROOT / path).exists()] == []


def test_the_image_serves_on_the_port_that_it_exposes_and_checks_and_not_as_root():
    options, (port,) = parsed(*json.loads(*instructions("CMD"))), instructions("EXPOSE")
    checked = urlsplit(re.search(r"http://[^']+", *instructions("HEALTHCHECK"))[0])
    assert (options["host"], options["port"], checked.port, checked.path in PROBES) == (
        "0.0.0.0",
        *[int(port)] * 2,
        True,
    )
    assert int(instructions("USER")[-1].split(":")[0]) > 0  # a number, or `runAsNonRoot` cannot tell


def test_the_image_routes_with_the_encoder_that_its_build_exported():
    runs = [shlex.split(line.split("&&")[0])[1:] for line in instructions("RUN") if "bin/reach " in line]
    encoder, shop = (str(parsed(*arguments)["folder"]) for arguments in runs)
    kept = dict(line.split()[1:] for line in instructions("COPY") if "--from" in line)
    assert f"REACH_ROUTER_MODEL={kept[encoder]}" in instructions("ENV")[-1].split()
    assert kept[shop] == instructions("WORKDIR")[-1]


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_refuses_to_start_without_a_secret(missing):
    done = compose_config(**{name: value for name, value in SECRETS.items() if name != missing})
    assert (done.returncode != 0, missing in done.stderr) == (True, True)


@pytest.mark.parametrize("name", ["server-a", "server-b"])
def test_a_compose_server_loads_its_settings_and_they_name_its_neighbours(compose, image_server, name):
    service = compose["services"][name]
    server = image_server(service["environment"])
    settings, own = server.door.settings, service["environment"]
    urls = [own["REACH_STORE_URL"], own["REACH_REDIS_URL"], settings.broker.url.get_secret_value(), settings.consul.url]
    assert {urlsplit(url).hostname for url in urls} == set(service["depends_on"])
    for url in map(urlsplit, urls[:3]):
        assert url.password in compose["services"][url.hostname]["environment"].values()
    (published,) = service["ports"]
    assert settings.advertise_url == f"http://{name}:{published['target']}"
    assert (published["host_ip"], [str(published["target"])]) == ("127.0.0.1", instructions("EXPOSE"))
    assert int(service["stop_grace_period"].removesuffix("s")) > settings.drain_s


def test_the_compose_node_names_an_agent_and_the_servers_broker(compose, monkeypatch):
    node, server = compose["services"]["node"], compose["services"]["server-a"]
    for name, value in node["environment"].items():
        monkeypatch.setenv(name, value)
    options = parsed(*node["command"])
    assert isinstance(agent_named(options["target"]), AgentNode)
    assert server["environment"]["REACH_BROKER_URL"] in str(options)


def test_compose_keeps_what_was_acknowledged_and_enables_the_hash_exchange(compose):
    services = compose["services"]
    assert "--appendonly yes --appendfsync always" in " ".join(services["redis"]["command"])
    (plugins,) = services["rabbitmq"]["configs"]
    assert "rabbitmq_consistent_hash_exchange" in compose["configs"][plugins["source"]]["content"]
    for name in ("postgres", "redis", "rabbitmq", "consul"):
        assert (services[name]["volumes"][0]["type"], "ports" in services[name]) == ("volume", False)


@pytest.mark.parametrize("manifest", MANIFESTS, ids=lambda one: f"{one['kind']}-{one['metadata']['name']}")
def test_a_manifest_fits_the_kubernetes_schema(manifest):
    assert kubernetes_validate.validate(manifest, "1.30", strict=True) == "1.30"


def test_the_kubernetes_schema_refuses_a_misspelt_key():
    service = next(one for one in MANIFESTS if one["kind"] == "Service")
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(service | {"spec": {"selectors": {}}}, "1.30", strict=True)


def test_a_pod_loads_its_settings_advertises_its_own_address_and_has_time_to_drain(image_server):
    pod = PODS["agent-reach"]["spec"]
    (container,) = pod["containers"]
    given = {"status.podIP": "10.1.2.3", "api-token": "t", "store-url": "postgresql://db/reach"}
    given |= {"redis-url": "redis://cache", "broker-url": "amqp://broker"}
    sources = {one["name"]: next(iter(one["valueFrom"].values())) for one in container["env"]}
    variables = {name: given[source.get("key") or source["fieldPath"]] for name, source in sources.items()}
    text = next(one for one in MANIFESTS if one["kind"] == "ConfigMap")["data"]["settings.yaml"]
    settings = image_server(variables, text).door.settings
    assert settings.advertise_url == f"http://10.1.2.3:{parsed(*container['args'])['port']}"
    pause = int(container["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod["terminationGracePeriodSeconds"] > pause + settings.drain_s
    assert f"{instructions('WORKDIR')[-1]}/config/settings.yaml" in [
        one["mountPath"] for one in container["volumeMounts"]
    ]


def test_the_probes_and_the_service_reach_the_port_that_is_served():
    (container,) = PODS["agent-reach"]["spec"]["containers"]
    (port,) = container["ports"]
    assert port["containerPort"] == parsed(*container["args"])["port"]
    probes = {kind: container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")}
    assert {(probe["path"], probe["port"]) for probe in probes.values()} == {(path, port["name"]) for path in PROBES}
    assert probes["readiness"]["path"] == "/readyz" != probes["liveness"]["path"]
    service = next(one for one in MANIFESTS if one["kind"] == "Service")["spec"]
    assert service["selector"] == PODS["agent-reach"]["metadata"]["labels"]
    assert service["ports"][0]["targetPort"] == port["name"]


def test_the_node_pod_names_an_agent_and_dials_the_service():
    (container,) = PODS["agent-reach-stores"]["spec"]["containers"]
    options, service = parsed(*container["args"]), next(one for one in MANIFESTS if one["kind"] == "Service")
    assert isinstance(agent_named(options["target"]), AgentNode)
    assert f"http://{service['metadata']['name']}:{service['spec']['ports'][0]['port']}" in str(options)


def test_the_readme_makes_every_secret_that_the_pods_read():
    readme = (DEPLOY / "README.md").read_text().replace("\\\n", "")
    made = re.findall(r"create secret generic (\S+)(.*)", readme)
    keys = {(name, key) for name, rest in made for key in re.findall(r"--from-literal=([\w-]+)", rest)}
    sources = [one["valueFrom"] for pod in PODS.values() for one in pod["spec"]["containers"][0]["env"]]
    assert {
        (one["secretKeyRef"]["name"], one["secretKeyRef"]["key"]) for one in sources if "secretKeyRef" in one
    } == keys

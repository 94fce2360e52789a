"""`python -m drills.cluster` runs the example shop on two servers and the real services, until it is interrupted."""

import secrets
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent_reach.answers.layout import aligned
from agent_reach.cli.setup import EXAMPLE
from drills.servers.backing import backing
from drills.servers.ours import ReachServe
from drills.servers.process import NotInstalledError
from drills.servers.together import interrupt_once, together

_OVERLAY = Path(__file__).parents[1] / "deploy/shop"


@contextmanager
def cluster(token):
    """Every server, by name. The project is that of the image: the shop, with other settings."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reach-cluster-")))
        for source in (EXAMPLE, _OVERLAY):
            shutil.copytree(source, folder / "shop", dirs_exist_ok=True)
        services, variables = stack.enter_context(backing())
        variables |= {"REACH_API_TOKEN": token, "SHOP_DATABASE": str(folder / "shop.db")}
        ours = {name: ReachServe(folder / "shop", variables) for name in ("server A", "server B")}
        stack.enter_context(together(*ours.values()))
        yield services, variables, ours


def main():
    token = secrets.token_urlsafe(24)
    print("Starting PostgreSQL, Redis, RabbitMQ, Consul and two servers…", flush=True)
    with cluster(token) as (services, variables, ours):
        servers = services | ours
        urls = {name: server.url for name, server in servers.items()} | {"PostgreSQL": variables["REACH_STORE_URL"]}
        rows = [(name, urls[name], str(server.home / "log")) for name, server in servers.items()]
        first, second = (f'curl {one.url}/v1/runs -H "Authorization: Bearer $TOKEN"' for one in ours.values())
        print("", *aligned(rows), "", "Ask one server, and find the run on the other:", "", sep="\n")
        print(f"""  TOKEN={token}\n  {first} --json '{{"input": "Where is order T10086?"}}'\n  {second}\n""")
        print("Each server has the console at /. Ctrl-C stops everything, and deletes the data.", flush=True)
        while True:  # one that is killed stays dead, so that the others can be watched doing without it
            time.sleep(60)


if __name__ == "__main__":
    interrupt_once()
    try:
        with suppress(KeyboardInterrupt):
            main()
    except (NotInstalledError, RuntimeError) as error:
        sys.exit(str(error))

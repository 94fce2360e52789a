"""`tool_type: browser`."""

from collections import Counter

from pydantic import Field

from agent_reach import extras
from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.errors import suggest
from agent_reach.gateway.browser.chromium import Chromium, find_chromium
from agent_reach.gateway.browser.connector import BrowserConnector
from agent_reach.gateway.browser.hosts import Hosts, address_of, shown
from agent_reach.gateway.browser.steps import Step
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.findings import Place
from agent_reach.project.tool_types.base import Site, ToolFile


class BrowserToolFile(ToolFile):
    hosts: list[str] = Field(min_length=1)
    steps: list[Step] = Field(min_length=1)
    credential: str | None = None
    chromium: str | None = None
    sandbox: bool = True

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        hosts = Hosts(())
        with site.place.checking("hosts"):
            hosts = Hosts.parse(self.hosts)
            self._check_hosts(hosts)
        effect = self.effect or ("write" if any(step.click or step.fill for step in self.steps) else "read")
        self._check_order(site.place, writes=effect == "write")
        parameters = dict.fromkeys(name for step in self.steps for name in step.parameters)
        if unused := fields_of(self.input_schema).keys() - parameters.keys():
            site.place.fault("input_schema", f"no step uses {min(unused)!r}; use it as {{{min(unused)}}}, or remove it")
        skill = self.skill(
            input_schema=declare(self.input_schema, parameters, required=True),
            output_schema=self._outputs(site.place),
            effect=effect,
        )
        login = self._login(site)
        if not (program := self._program(site)):
            return None
        chromium = site.shared((Chromium, program, self.sandbox), lambda: Chromium(program, self.sandbox))
        screenshots = site.root / ".reach" / "screenshots"
        most_chars = site.limits.http_reply_bytes
        return BrowserConnector(chromium, hosts, tuple(self.steps), login, screenshots, most_chars), skill

    def _check_hosts(self, hosts: Hosts) -> None:
        for step in self.steps:
            if step.open and (address := address_of(step.open.strip())) and not hosts.allows(address):
                raise ValueError(f"a step opens {shown(address)}; add that here")

    def _check_order(self, place: Place, *, writes: bool) -> None:
        if not self.steps[0].open:
            place.fault("steps", "the first step must be `open`")
        last = next((step for step in reversed(self.steps) if not (step.screenshot or step.every)), None)
        if writes and last and (last.click or last.fill):
            place.fault(
                "steps",
                f"the page would close before the last {last.action} has taken effect; "
                "add a `wait` or `read` for what shows that it has",
            )

    def _outputs(self, place: Place) -> Schema:
        given: Schema = {}
        for step in self.steps:
            text: Schema = {"type": ["string", "null"] if step.attribute else "string"}
            if step.output:
                given[step.output] = {"type": "array", "items": text} if step.every else text
        for name, count in Counter(step.output for step in self.steps if step.output).items():
            if count > 1:
                place.fault("steps", f"{count} steps give {name!r}; name each differently")
        declared = fields_of(self.output_schema)
        for name in declared.keys() - given.keys():
            place.fault("output_schema", f"no step gives {name!r}: {suggest(name, given)}")
        return (self.output_schema or {"type": "object"}) | {"properties": given | declared}

    def _login(self, site: Site) -> dict[str, str]:
        needed = {step.login for step in self.steps if step.login}
        if not self.credential:
            if needed:
                site.place.fault("credential", "is required with `login`; name one from the settings")
            return {}
        if not (credential := site.resources.credentials.find(self.credential, site.place, "credential")):
            return {}
        password = credential.password.get_secret_value() if credential.password else None
        login = {part: text for part, text in (("username", credential.username), ("password", password)) if text}
        for part in needed - login.keys():
            site.place.fault("credential", f"{self.credential!r} has no `{part}`; add it in the settings")
        return login

    def _program(self, site: Site) -> str | None:
        if lack := extras.lacking("browser"):
            site.place.lack("tool_type", lack)
            return None
        named = str(site.root / self.chromium) if self.chromium and "/" in self.chromium else self.chromium
        if not (program := find_chromium(named)):
            site.place.lack(
                "chromium",
                f"{named or 'Chromium'} was not found; install the system's package (`apt install chromium`), "
                "or give its path here or in REACH_CHROMIUM",
            )
        return program

// Who is there, and how they are doing.

import { paged } from "../api.js";
import { h, slot } from "../dom.js";
import { count, duration } from "../format.js";
import { Pacer } from "../pacer.js";
import { badge, empty, failure, heading, loading, table } from "../widgets.js";
import { half, t } from "../words.js";

const POLL_MS = 5000;
const COLUMNS = ["skill", "breaker", "calls", "failures", "median", "p95"];

const healthOf = (agent) => (!agent.healthy ? "down" : agent.skills.some((skill) => skill.breaker_open) ? "degraded" : "healthy");

const row = (skill) => [
  [h("code.strong", skill.name), " ", skill.effect === "write" && h("span.tag.held", t("effect.write")), h("p.muted.fine.clamped", half(skill.description))],
  skill.breaker_open ? badge("open") : h("span.muted", t("status.closed")),
  count(skill.calls),
  h(skill.failures ? "span.fault" : "span", count(skill.failures)),
  duration(skill.median_ms),
  duration(skill.p95_ms),
];

const card = (agent) =>
  h(
    "section.card.agent",
    h(
      "header.row",
      h("h2", half(agent.name) || agent.agent_id),
      h("code.muted", agent.name && `${agent.agent_id} · `, `v${agent.version}`),
      agent.replicas != null && h("span.tag", t("agents.replicas", { count: agent.replicas })),
      badge(healthOf(agent)),
    ),
    agent.why_not && h("p.fault", agent.why_not),
    table(".vitals", COLUMNS.map((name) => t(`agents.${name}`)), agent.skills.map(row), [2, 3, 4, 5]),
  );

function overview(agents) {
  const skills = agents.flatMap((agent) => agent.skills);
  const figures = {
    healthy: `${agents.filter((agent) => healthOf(agent) === "healthy").length} / ${agents.length}`,
    skills: count(skills.length),
    calls: count(skills.reduce((sum, skill) => sum + skill.calls, 0)),
    open: count(skills.filter((skill) => skill.breaker_open).length),
  };
  return h("dl.figures", Object.entries(figures).map(([name, figure]) => h("div.card", h("dt", t(`agents.${name}`)), h("dd", figure))));
}

export function agentsView({ signal }) {
  const [trouble, body, pacer] = [slot(), slot("div.stack"), new Pacer(signal)];
  const ailingFirst = (a, b) => (healthOf(a) === "healthy") - (healthOf(b) === "healthy");
  async function keepFresh() {
    body.show(null, loading);
    while (!signal.aborted) {
      const { items, error } = await paged("v1/agents", { signal }).catch((error) => ({ error }));
      trouble.show(error?.message, () => error && failure(error, () => pacer.wake()));
      if (items) body.show(items, () => (items.length ? [overview(items), items.toSorted(ailingFirst).map(card)] : empty("agents", t("agents.empty"), t("agents.empty_hint"))));
      else body.element.querySelector(".loading")?.remove();
      await pacer.pause(POLL_MS);
    }
  }
  keepFresh();
  return h("div.page.wide", heading(t("nav.agents"), t("agents.hint")), trouble.element, body.element);
}

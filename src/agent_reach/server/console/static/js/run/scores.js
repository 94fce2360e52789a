// The routing of one clause.

import { h } from "../dom.js";
import { badge, bar } from "../widgets.js";
import { t } from "../words.js";

const score = (name, probability, title) =>
  h("li", h("code", { title }, name), bar(probability), h("span.number", probability.toFixed(2)));

export function scores({ text, verdict, domains, candidates, dropped }) {
  const list = (title, rows) => rows.length > 0 && h("div", h("h3", title), h("ol.scores", rows));
  const ranked = Object.entries(domains).sort(([, a], [, b]) => b - a);
  return h(
    "div.route",
    { "data-verdict": verdict },
    h("p.row", badge(verdict), h("span.text", text)),
    h(
      "div.columns",
      list(t("routing.skills"), candidates.map((one) => score(one.skill, one.probability, `${one.agent_id}/${one.skill}`))),
      list(t("routing.domains"), ranked.map(([name, probability]) => score(name, probability, name))),
    ),
    dropped.length > 0 && h("p.muted.fine", t("routing.dropped", { skills: dropped.join(", ") })),
  );
}

/** What a plan lacks. */
export const gaps = (plan) =>
  ["missing", "unread", "doubts"].map((name) => plan[name]?.length > 0 && h("p.gap", t(`routing.${name}`, { names: plan[name].join(", ") })));

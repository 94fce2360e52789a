// The playground: how a request would be routed and planned. It runs nothing.

import { post } from "../api.js";
import { announce, h } from "../dom.js";
import { graphPane } from "../run/graph.js";
import { origins } from "../run/origins.js";
import { graphOf } from "../run/progress.js";
import { gaps, scores } from "../run/scores.js";
import { badge, empty, heading, load, panel } from "../widgets.js";
import { t } from "../words.js";

let lastText = "";

export function routingView({ signal }) {
  const input = h("input", { required: true, "aria-label": t("routing.label"), placeholder: t("routing.label"), value: lastText, "data-first": true });
  const body = h("div.stack", empty("routing", t("routing.empty"), t("routing.empty_hint")));
  let trying = new AbortController();
  const explain = () => {
    trying.abort();
    trying = new AbortController();
    const current = AbortSignal.any([signal, trying.signal]);
    lastText = input.value;
    load(body, current, async () => explanation(await post("v1/plans", { input: lastText }, { signal: current }), current));
  };
  const onsubmit = (event) => {
    event.preventDefault();
    explain();
  };
  if (lastText) explain();
  return h("div.page", heading(t("routing.title"), t("routing.hint")), h("form.filters", { onsubmit }, input, h("button.primary", t("routing.try"))), body);
}

function explanation({ routes, plan }, signal) {
  const graph = graphPane(signal);
  graph.update(graphOf(plan, new Map(), "planned"));
  announce(routes.map((route) => t(`status.${route.verdict}`)).join(", "));
  const step = (one) => h("div", h("code.strong", `${one.step_id}. ${one.skill}`), origins(one.params, one.origins));
  const certainty = h("p", plan.certain ? badge("ok", t("routing.certain")) : badge("needs_input", t("routing.uncertain")));
  return [
    panel(t("routing.scores"), h("div.stack", routes.map(scores))),
    plan.steps.length > 0 && panel(t("run.plan"), h("div.stack", certainty, gaps(plan), graph.element, plan.steps.map(step))),
  ];
}

// The trace, event by event. Rows are only ever added, so that what a reader has opened stays open.

import { h } from "../dom.js";
import { duration, shortId } from "../format.js";
import { shown } from "../json.js";
import { badge, bar, runLink, toneOf } from "../widgets.js";
import { t } from "../words.js";
import { folded, moveBody } from "./moves.js";
import { origins } from "./origins.js";
import { gaps, scores } from "./scores.js";

const isBlank = (value) => value == null || ["", "{}", "[]"].includes(shown(value));
const labelled = (label, value) => !isBlank(value) && h("div.pair", h("span.muted", label), folded(shown(value), shown(value, 2)));
const fields = (data) => Object.entries(data).map(([name, value]) => name !== "duration_ms" && labelled(name, value));
const byWhom = (name) => name && h("span.muted", t("run.by", { name }));
const move = (data, event) => [null, moveBody(event)];
const call = (data) => [
  [h("code.strong", data.skill), data.status && badge(data.status)],
  origins(data.arguments ?? {}, data.origins),
  labelled(t("run.output"), data.output),
  data.message && h(toneOf(data.status) === "bad" ? "p.fault" : "p.text.muted", data.message),
];

/** For each kind, what follows its name and then what stands below. Any other kind shows its fields. */
const KINDS = {
  request: (data) => [byWhom(data.user), h("p.text", data.text)],
  route: (data) => {
    const [best] = data.candidates;
    const gist = [badge(data.verdict), data.verdict === "routed" && best && h("code", `${best.skill} ${best.probability.toFixed(2)}`)];
    return [gist, h("details", h("summary", t("routing.scores")), scores(data))];
  },
  plan: (data) => [data.steps.map((step) => h("code", `${step.step_id}. ${step.skill}`)), gaps(data)],
  follow_up: (data) => [runLink(data.run_id, h("code", shortId(data.run_id)))],
  approval_requested: (data) => [h("span.muted", t("run.steps", { steps: data.steps.join(", ") }), data.changed && ` · ${t("run.changed")}`)],
  decision: ({ decision, by, reason, edits, ...rest }) => [
    [h("span", t(`decided.${decision}`)), byWhom(by)],
    reason && h("p.text", reason),
    labelled(t("run.edits"), edits),
    fields(rest),
  ],
  step_started: (data) => [[h("code", data.skill), h("span.muted", `→ ${data.agent_id}`)]],
  step: call,
  call,
  precondition: call,
  model: (data) => [
    [h("code", data.purpose), h("span.muted", data.model, data.status === "ok" && ` · ${data.input_tokens} → ${data.output_tokens} ${t("run.token")}`)],
    data.message && h("p.fault", data.message),
  ],
  thought: move,
  action: move,
  observation: move,
  rating: ({ route, answer, by, comment, skill }) => [
    [route && h("span", t(`rating.route_${route}`)), skill && h("code", skill), answer && h("span", t(`rating.answer_${answer}`)), byWhom(by)],
    comment && h("p.text", comment),
  ],
  result: (data) => [badge(data.status)],
};

export function timeline() {
  const element = h("ol.timeline");
  const bars = new Map();
  const row = (event, began) => {
    const { kind, step_id: step, data } = event;
    const [gist, ...below] = Object.hasOwn(KINDS, kind) ? KINDS[kind](data, event) : [null, fields(data)];
    const ms = Number(data.duration_ms);
    const measure = ms >= 0.05 && bar(0);
    if (measure) bars.set(measure.firstChild, ms);
    const tone = ["warning", "alert", "retry", "breaker", "approval_requested"].includes(kind) ? "held" : toneOf(data.status);
    return h(
      `li.${tone}`,
      { "data-kind": kind },
      h("time.offset", { datetime: event.time, title: event.time }, `+${duration(Math.max(0, new Date(event.time) - began))}`),
      h("div.entry", h("div.gist", h("strong", t(`event.${kind}`, { step })), gist, measure && h("span.took", measure, duration(ms))), below),
    );
  };
  const update = (events) => {
    element.append(...events.slice(element.children.length).map((event) => row(event, new Date(events[0].time))));
    const longest = Math.max(...bars.values());
    for (const [filled, ms] of bars) filled.style.width = `${(100 * ms) / longest}%`;
  };
  return { element, update };
}

// The small parts that the views share.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

const TONES = {
  good: ["done", "ok", "routed", "healthy", "closed", "pass"],
  busy: ["running"],
  held: ["needs_input", "needs_approval", "ambiguous", "partial", "unknown_outcome", "stalled", "paused", "not_found", "degraded", "review", "error"],
  bad: ["failed", "rejected", "declined", "down", "open", "fail"],
};

export const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? "plain";
export const badge = (status, text = t(`status.${status}`)) => h(`span.badge.${toneOf(status)}`, text);
export const button = (selector, text, onclick, more) => h(`button${selector}`, { type: "button", onclick, ...more }, text);
export const field = (label, control) => h("label.field", h("span", label), control);
export const option = (value, text, selected = false) => h("option", { value: String(value), selected }, text);
export const runLink = (runId, text, selector = "") => h(`a${selector}`, { href: `#/runs/${encodeURIComponent(runId)}` }, text);
export const checkLink = (anyId, text) => h("a", { href: `#/checks/${encodeURIComponent(anyId)}` }, text);
export const loading = (text = t("loading")) => h("p.loading", { role: "status" }, text);
export const empty = (name, title, hint) => h("div.empty", icon(name), h("h2", title), hint && h("p", hint));
export const panel = (title, ...children) => h("section.panel", h("h2", title), children);

export const failure = (error, retry) =>
  h("div.problem", { role: "alert" }, h("span", error.message), retry && button(".small", t("retry"), retry));

export const heading = (title, hint, ...tools) =>
  h("header.heading", h("div", h("h1", { tabindex: -1 }, title), hint && h("p.muted", hint)), tools);

export function bar(share) {
  const filled = h("span");
  filled.style.width = `${Math.min(100, share * 100)}%`;
  return h("span.bar", { "aria-hidden": "true" }, filled);
}

/** The columns whose indexes are in `numeric` are set flush right. */
export function table(selector, head, rows, numeric = []) {
  const cell = (tag) => (content, n) => h(tag, { class: numeric.includes(n) && "number" }, content);
  const body = h("tbody", rows.map((row) => h("tr", row.map(cell("td")))));
  return h("div.scroll", h(`table${selector}`, h("thead", h("tr", head.map(cell("th")))), body));
}

/** Shows in `place` that `draw` is under way, and then what it gives, or why it failed. */
export async function load(place, signal, draw) {
  fill(place, loading());
  const drawn = await draw().catch((error) => failure(error, () => load(place, signal, draw)));
  if (!signal.aborted) fill(place, drawn);
}

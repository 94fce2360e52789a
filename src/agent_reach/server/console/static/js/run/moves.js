// An agent's Thought, Action and Observation.

import { h } from "../dom.js";
import { cut, duration } from "../format.js";
import { shown } from "../json.js";
import { t } from "../words.js";

const GLIMPSE = 90;

/** A final thought is the answer, which has its own place. */
export const isMove = ({ kind, data }) => ["thought", "action", "observation"].includes(kind) && !data.final && (kind !== "thought" || data.text);

/** Short text as it is; long text behind its beginning. */
export function folded(text, whole = text) {
  const glimpse = cut(text.replace(/\s+/g, " "), GLIMPSE);
  return glimpse === text ? h("code", text) : h("details.folded", h("summary", h("code", glimpse)), h("pre", whole));
}

export function moveBody({ kind, data }) {
  if (kind === "thought") return h("p.text", shown(data.text));
  if (kind === "observation") return folded(shown(data.text));
  return [folded(`${shown(data.tool)}(${shown(data.arguments)})`), data.refused && h("p.fault", shown(data.refused))];
}

export const move = (event) =>
  h(
    `li.${event.kind}`,
    h("span.kind", t(`event.${event.kind}`)),
    h("div", moveBody(event)),
    h("span.took", event.data.duration_ms >= 0.05 && duration(Number(event.data.duration_ms))),
  );

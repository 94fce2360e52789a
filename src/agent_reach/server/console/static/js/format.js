// Times, durations and the width of text.

import { h } from "./dom.js";
import { locale } from "./words.js";

const WIDE = /[\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;
const ZERO = /[\p{Mn}\p{Me}\u200b-\u200f]/u;

/** In a terminal's cells, as the server counts them when it aligns a table. */
export const cells = (text) => [...text].reduce((sum, one) => sum + (ZERO.test(one) ? 0 : WIDE.test(one) ? 2 : 1), 0);

export function cut(text, most) {
  let kept = "";
  for (const one of text) {
    if (cells(kept + one) > most) return `${[...kept].slice(0, -1).join("")}…`;
    kept += one;
  }
  return kept;
}

export function duration(ms) {
  if (ms == null) return "–";
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  if (ms < 120e3) return `${(ms / 1000).toFixed(ms < 10e3 ? 2 : 1)} s`;
  return ms < 7200e3 ? `${(ms / 60e3).toFixed(0)} min` : `${(ms / 3600e3).toFixed(1)} h`;
}

export function moment(iso) {
  const date = new Date(iso);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  const parts = { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  return h("time", { datetime: iso, title: date.toLocaleString(locale()) }, date.toLocaleString(locale(), parts));
}

export const count = (number) => number.toLocaleString(locale());
export const shortId = (id) => id.slice(0, 8);

// A step's arguments, each with where it came from.

import { h } from "../dom.js";
import { shown } from "../json.js";
import { table } from "../widgets.js";
import { t } from "../words.js";
import { folded } from "./moves.js";

export function origins(values, known) {
  const row = ([name, value]) => {
    const cells = [h("code", name), folded(shown(value), shown(value, 2))];
    if (!known) return cells;
    const { kind, detail } = known[name] ?? { kind: shown(value).includes("{{step_") ? "step" : "plan" };
    const source = [h("span.origin", { "data-kind": kind }, t(`origin.${kind}`)), " ", detail && detail !== value && h("code.muted", detail)];
    return [...cells, source];
  };
  const rows = Object.entries(values).map(row);
  return rows.length > 0 && table(".origins", [t("run.argument"), t("run.value"), ...(known ? [t("run.origin")] : [])], rows);
}

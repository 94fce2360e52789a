// One request of a conversation, with all that became of it.

import { h, slot } from "../dom.js";
import { cut, shortId } from "../format.js";
import { shown } from "../json.js";
import { badge, button, runLink } from "../widgets.js";
import { t } from "../words.js";
import { onChange } from "./follower.js";
import { graphPane } from "./graph.js";
import { isMove, move } from "./moves.js";
import { outcomePane } from "./outcome.js";
import { progressOf } from "./progress.js";

/** `reply` sends the conversation's next request. */
export function turn(run, text, reply) {
  const [request, head, picks] = [slot("p.request.text"), slot("header.row"), slot("div.slot.picks")];
  const [graph, outcome, moves] = [graphPane(run.signal), outcomePane(run), h("ol.moves")];
  onChange(run, () => {
    const { result, runId, about } = run;
    const status = run.error && !run.error.mayPass && !result ? "failed" : run.status;
    request.show(about?.request, () => about?.request || text || t("runs.a_plan"));
    head.show([status, runId, run.isKnown, result?.model_calls], () => [
      run.isKnown && badge(status),
      result && h("span.muted.fine", result.model_calls ? t("run.model_calls_n", { count: result.model_calls }) : t("run.no_model")),
      runId && runLink(runId, [t("run.trace"), " ", h("code", shortId(runId))], ".trace"),
    ]);
    graph.update(progressOf(run));
    moves.append(...run.events.filter(isMove).slice(moves.children.length).map(move));
    outcome.update();
    const rows = result?.outcomes.find((one) => one.status === "needs_input")?.choices ?? [];
    const label = (row, n) => `${n + 1}. ${cut(Object.values(row).slice(0, 2).map((value) => shown(value)).join(" · "), 30)}`;
    picks.show(rows, () => rows.map((row, n) => button("", label(row, n), () => reply(String(n + 1)))));
  });
  return h("li.turn", request.element, h("article.card.stack", head.element, graph.element, moves, outcome.element, picks.element));
}

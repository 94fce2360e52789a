// Everything that waits for a person. A card outlives the polls, so that a half-made edit does too.

import { session } from "../api.js";
import { announce, h, slot } from "../dom.js";
import { moment, shortId } from "../format.js";
import { answer } from "../run/answer.js";
import { decision, decisionKey } from "../run/decision.js";
import { inbox } from "../waiting.js";
import { badge, button, checkLink, empty, failure, heading, loading, runLink } from "../widgets.js";
import { t } from "../words.js";

export function inboxView({ signal }) {
  const [list, top, end] = [h("ol.stack"), slot(), slot()];
  const cards = new Map();
  const more = () => {
    inbox.pages++;
    inbox.refresh();
  };
  const update = () => {
    const { items, error, hasMore } = inbox;
    const byId = new Map((items ?? []).map((item) => [item.run_id, item]));
    for (const [id, item] of byId) if (!cards.has(id)) list.append(cards.set(id, card(item)).get(id).element);
    for (const [id, one] of cards) one.update(byId.get(id));
    top.show(error?.message, () => error && failure(error, () => inbox.refresh()));
    end.show([!items, !error, cards.size > 0, hasMore], () => {
      if (!items) return !error && loading();
      return hasMore ? button(".more", t("more"), more) : !cards.size && empty("inbox", t("inbox.empty"), t("inbox.empty_hint"));
    });
  };
  inbox.addEventListener("change", update, { signal });
  const tidy = () => {
    for (const [id, one] of document.hidden ? cards : []) {
      if (!inbox.items.some((item) => item.run_id === id) && cards.delete(id)) one.element.remove();
    }
  };
  document.addEventListener("visibilitychange", tidy, { signal });
  signal.addEventListener("abort", () => (inbox.pages = 1));
  inbox.refresh();
  update();
  return h("div.page", heading(t("nav.inbox"), t("inbox.hint")), top.element, list, end.element);
}

function card({ run_id: runId, kind, request, requester, created_at: time }) {
  const [body, summary] = [slot("div.stack"), slot()];
  const about = h("p.row.muted.fine", requester && h("span", requester), moment(time), runLink(runId, [t("run.trace"), " ", h("code", shortId(runId))], ".trace"));
  const element = h("li.card.stack.item", { tabindex: -1 }, h("header", h("h2.text", request || t("runs.a_plan")), about), body.element);
  const toCheck = kind === "review" && session.me.has_checks && h("p", checkLink(runId, t("checks.open")));
  let [isDeciding, result] = [false, null];

  async function onDecision(deciding) {
    isDeciding = true;
    try {
      result = await deciding;
      announce(`${t(`status.${result.status}`)}: ${result.final_answer}`);
      update(null);
    } finally {
      isDeciding = false;
    }
  }

  function update(item) {
    if (item) {
      if (isDeciding) return;
      if (result?.final_answer === item.summary) result = null; // it waits again, and that is for the inbox to tell
      summary.show(item.summary, () => answer(item.summary));
      body.show(decisionKey(item), () => [summary.element, decision(item, onDecision)]);
    } else if (result) {
      body.show(result, () => [h("p", badge(result.status)), answer(result.final_answer, result.outcomes), toCheck]);
    } else if (!isDeciding) {
      // It keeps its height, or another card's Approve could slide under the pointer.
      element.style.minHeight = `${element.offsetHeight}px`;
      body.show("gone", () => h("p.notice", t("inbox.gone")));
    }
  }
  return { element, update };
}

// What a person can do about an inbox item. The conversation, the inbox and a run's page all show this form.

import { post, runPath, session } from "../api.js";
import { reviews } from "../check/reviews.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { inbox } from "../waiting.js";
import { button, checkLink, failure, field, option } from "../widgets.js";
import { t } from "../words.js";
import { editor, parsed, textarea } from "./editor.js";
import { origins } from "./origins.js";

const LONGEST = 4000;

/** Changes when the form must be drawn anew. */
export const decisionKey = (item) => item && [item.kind, item.proposal, item.kind !== "review" && item.summary, item.may_decide, item.steps];

const reasonBox = () => h("input", { maxlength: LONGEST, autocomplete: "off" });
const given = (input) => input.value.trim() || null;

function approval(item, act) {
  const [form, reason] = [editor(item.steps), reasonBox()];
  const body = () => ({ seen: item.proposal, reason: given(reason), edits: form.isEdited() ? form.edits() : null });
  const approve = act(".primary", t("decide.approve"), "approve", body);
  if (form.element) form.element.addEventListener("input", () => fill(approve, t(form.isEdited() ? "decide.approve_edited" : "decide.approve")));
  return {
    fields: [form.element, field(t("decide.reason"), reason)],
    actions: [approve, act(".danger", t("decide.reject"), "reject", () => ({ reason: given(reason) }))],
  };
}

const choice = (item, act) => ({
  actions: item.candidates.map((name, n) => act("", [`${n + 1}. `, h("code", name)], "choose", () => ({ choice: n + 1 }))),
});

function settlement(item, act) {
  const words = item.kind === "failed_undo" ? "undo" : "outcome";
  const step = h("select", item.steps.map((one) => option(one.step_id, `${one.step_id}. ${one.skill}`)));
  const [output, reason, sent] = [textarea("", { class: "mono", placeholder: "{}" }), reasonBox(), h("div.slot")];
  const showSent = () => fill(sent, origins(item.steps[step.selectedIndex]?.arguments ?? {}));
  step.addEventListener("change", showSent);
  showSent();
  const settle = (selector, name, happened, retry) =>
    act(selector, t(`decide.${words}.${name}`), "settle", () => ({
      step_id: step.value ? Number(step.value) : null,
      output: happened && given(output) ? parsed(output.value, t("run.output")) : null,
      reason: given(reason),
      happened,
      retry,
    }));
  return {
    fields: [field(t("decide.step"), step), sent, words === "outcome" && field(t("decide.output"), output), field(t("decide.reason"), reason)],
    actions: [settle("", "happened", true, false), settle("", "not_happened", false, false), settle(".danger", "retry", false, true)],
  };
}

const resumption = (_item, act) => ({ actions: [act(".primary", t("decide.resume"), "resume")] });

function reply(_item, act) {
  const text = textarea("", { maxlength: LONGEST, rows: 3 });
  const body = () => {
    if (!given(text)) throw new Error(t("decide.no_answer"));
    return { text: text.value };
  };
  return { fields: field(t("decide.your_answer"), text), actions: [act(".primary", t("decide.answer"), "answer", body)] };
}

const FORMS = { approval, choice, unknown_outcome: settlement, failed_undo: settlement, crashes: resumption, restored: resumption, sign_in: resumption, answer: reply };

/** `onDecision` is given the promise of the run's next result, as soon as the decision is sent. */
export function decision(item, onDecision) {
  const problem = h("div.slot");
  const act = (selector, label, verb, body = () => ({})) =>
    button(selector, label, async (event) => {
      if (event.detail > 1) return; // the second half of a double click may land on a form that has only just appeared
      if (isReview && !confirm(t("checks.dismiss_sure"))) return;
      const home = form.closest("[tabindex]");
      try {
        const deciding = post(runPath(item.run_id, `/${verb}`), body());
        home?.focus({ preventScroll: true }); // this button is about to go
        form.disabled = true;
        fill(problem);
        await onDecision(deciding);
      } catch (error) {
        fill(problem, failure(error));
        form.disabled = false;
      }
      inbox.refresh();
    });
  const { fields, actions } = (item.may_decide && FORMS[item.kind]?.(item, act)) || {};
  const isDoubt = ["unknown_outcome", "failed_undo"].includes(item.kind);
  const isReview = item.kind === "review";
  const mayCancel = !isDoubt && (item.may_decide ? item.kind !== "approval" : !isReview && item.requester === session.me.id);
  const cancel = isReview ? "checks.dismiss" : ["answer", "dead_letter"].includes(item.kind) ? "decide.dismiss" : "decide.cancel";
  const expiry = item.expires_at && h("span.muted.fine", t("decide.expires"), " ", moment(item.expires_at));
  const form = h(
    "fieldset.decision",
    h("legend.unseen", t(`wait.${item.kind}`)),
    h("p.row.spread", h("strong", t(`wait.${item.kind}`)), expiry, isReview && session.me.has_checks && checkLink(item.run_id, t("checks.open"))),
    item.may_decide ? fields : h("p.muted", t("decide.not_yours")),
    isReview && reviews(item, onDecision),
    problem,
    h("div.row", actions, mayCancel && act(".quiet", t(cancel), "cancel")),
  );
  return form;
}

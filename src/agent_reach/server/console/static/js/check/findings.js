// A check's results, each of which opens beside its page. The inbox shows the reviews among them.

import { checkPath, post } from "../api.js";
import { announce, fill, h, slot } from "../dom.js";
import { moment } from "../format.js";
import { inbox } from "../waiting.js";
import { badge, button, failure, field } from "../widgets.js";
import { t } from "../words.js";
import { sheet } from "./sheet.js";

const LONGEST = 4000;
/** The comments being written. A run's page draws its form anew whenever anyone decides. */
const drafts = new Map();

export const verdict = (status) => badge(status, t(`verdict.${status}`));

/** `onSettle` is given the promise of the check as it then stands, and is to call `update` with that. */
export function findings({ isShown = () => true, onSettle }) {
  const element = h("div.findings");
  const rows = new Map();
  const settle = async (settling) => {
    await onSettle(settling);
    const next = openNext();
    if (next?.isConnected) next.querySelector("summary").focus();
  };
  let open = [];
  function openNext() {
    const next = rows.get(open[0])?.element;
    if (next) next.open = true;
    return next;
  }
  const update = (check) => {
    const isFirst = !rows.size;
    open = check.open_reviews;
    check.results.forEach((result, index) => {
      const number = index + 1;
      if (!rows.has(number) && isShown(result)) element.append(rows.set(number, finding(check, number, settle)).get(number).element);
      rows.get(number)?.update(check);
    });
    if (isFirst) openNext();
  };
  return { element, update };
}

function finding(check, number, settle) {
  const first = check.results[number - 1];
  const [state, ruling, evidence] = [slot("span.state"), slot(), slot()];
  const fact = (name, text, selector = "") => text && h("div", h("dt", t(`checks.${name}`)), h(`dd.text${selector}`, text));
  const facts = h(
    "dl",
    fact("clause", check.regulation.requirements[number - 1].clause_text),
    fact("read", first.text, ".quoted"),
    fact("values", first.values.map(({ value, unit }) => `${value} ${unit}`.trim()).join(" · ")),
    fact("error", first.error_message, ".fault"),
  );
  const summary = h(
    "summary",
    state.element,
    h("span.what", h("span", h("strong", first.clause_id), " ", first.required_element), h("span.muted.fine", first.reason)),
    h("span.muted.fine.where", first.evidence_page && t("checks.page", { page: first.evidence_page })),
  );
  const ontoggle = () => element.open && evidence.show(true, () => sheet(check, first));
  const element = h("details.finding", { name: check.check_id, ontoggle }, summary, h("div.beside", facts, evidence.element, ruling.element));
  const update = ({ results, open_reviews: open, may_settle: maySettle }) => {
    const result = results[number - 1];
    const isTheirs = maySettle && open.includes(number);
    state.show([result.status, result.decided_by], () => [verdict(result.status), result.decided_by && h("span.muted.fine", result.decided_by)]);
    ruling.show([result.decided_by, isTheirs], () => (isTheirs ? form(check, number, settle) : decided(result)));
  };
  return { element, update };
}

const decided = ({ decided_by: name, decided_at: time, comment }) =>
  name && h("div.decided", h("p.muted.fine", t("checks.decided_by", { name }), " · ", moment(time)), comment && h("p.text", comment));

function form(check, number, settle) {
  const path = checkPath(check.check_id, `/reviews/${number}`);
  const comment = h("textarea", { rows: 2, maxlength: LONGEST, oninput: () => drafts.set(path, comment.value) }, drafts.get(path));
  const problem = h("div.slot");
  const act = (selector, status) =>
    button(selector, t(`verdict.${status}`), async (event) => {
      if (event.detail > 1) return; // the second half of a double click may land on the next review
      try {
        element.closest("details").querySelector("summary").focus({ preventScroll: true });
        element.disabled = true;
        fill(problem);
        const settling = post(path, { passed: status === "pass", comment: comment.value.trim() });
        settling.then(() => announce(`${check.results[number - 1].clause_id}: ${t(`verdict.${status}`)}`), () => {});
        await settle(settling);
        drafts.delete(path);
      } catch (error) {
        fill(problem, failure(error));
        element.disabled = false;
      }
      inbox.refresh();
    });
  const element = h("fieldset.stack", field(t("checks.comment"), comment), problem, h("div.row", act(".passing", "pass"), act(".danger", "fail")));
  return element;
}

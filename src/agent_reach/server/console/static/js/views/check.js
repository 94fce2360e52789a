// One compliance check: its steps as they go, then its results and its report.

import { checkPath, get, post, runPath, send, session } from "../api.js";
import { findings, verdict } from "../check/findings.js";
import { announce, fill, h, slot } from "../dom.js";
import { count, moment } from "../format.js";
import { Pacer } from "../pacer.js";
import { Follower, onChange } from "../run/follower.js";
import { progressOf } from "../run/progress.js";
import { inbox } from "../waiting.js";
import { badge, bar, button, empty, failure, loading, panel, runLink } from "../widgets.js";
import { t } from "../words.js";

const POLL_MS = 2500;

export function checkView({ id, signal }) {
  const [title, state, tools, trouble, figures, notes] = [h("h1.text", { tabindex: -1 }, t("checks.title")), slot("p.row"), slot(), slot(), slot(), slot()];
  const [steps, problem, pacer] = [h("div.slot"), h("div.slot"), new Pacer(signal)];
  const results = findings({ onSettle: async (settling) => show(await settling) });
  const resultsPanel = panel(t("checks.results"), results.element);
  let known = null;

  function show(check) {
    const { status, regulation, user_id: owner } = check;
    if (!known) {
      title.textContent = check.record_name;
      if (check.run_id && (owner === session.me.id || session.me.is_admin)) fill(steps, stepsPanel(check.run_id, signal, () => pacer.wake()));
    } else if (check.verdict && !known.verdict) {
      announce(`${check.record_name}: ${t(`verdict.${check.verdict}`)}`);
      inbox.refresh();
    }
    known = check;
    const about = [t("checks.versioned", regulation), owner, moment(check.created_at)].map((one) => one && h("span.muted.text", one));
    state.show([status, check.verdict], () => [check.verdict ? verdict(check.verdict) : badge(status), about]);
    resultsPanel.hidden = !check.verdict;
    if (!check.verdict) return;
    tools.show(true, () => reportButton(check, problem));
    figures.show(check.results.map((one) => one.status), () => figuresOf(check));
    const said = notesOn(check);
    notes.show(said, () => said.length > 0 && h("p.notice", said.join(" ")));
    results.update(check);
  }

  async function keepUp() {
    while (!signal.aborted) {
      const error = await get(checkPath(id), { signal }).then(show, (refusal) => refusal);
      if (signal.aborted) return;
      const isMissing = error?.status === 404 && session.me.has_checks;
      trouble.show(error?.message, () => error && (isMissing ? empty("checks", t("checks.missing"), t("run.missing_hint")) : failure(error, () => pacer.wake())));
      const mayChange = error ? error.mayPass : ["running", "stalled"].includes(known.status) || known.open_reviews.length;
      await pacer.pause(mayChange ? POLL_MS : Infinity);
    }
  }

  resultsPanel.hidden = true;
  trouble.show("loading", loading);
  keepUp();
  const head = h("header.heading", h("div", h("a.back", { href: "#/checks" }, `← ${t("nav.checks")}`), title, state.element), tools.element);
  return h("div.page.wide.check", head, problem, trouble.element, figures.element, notes.element, resultsPanel, steps);
}

function figuresOf({ results, pages }) {
  const having = (...statuses) => results.filter(({ status }) => statuses.includes(status)).length;
  const figures = { "verdict.pass": having("pass"), "verdict.fail": having("fail"), "verdict.review": having("review", "error"), "checks.pages": pages.total };
  return h("dl.figures", Object.entries(figures).map(([name, value]) => h("div.card", h("dt", t(name)), h("dd", count(value)))));
}

function notesOn({ results, pages, open_reviews: open, may_settle: maySettle }) {
  const isDismissed = !open.length && results.some(({ status }) => ["review", "error"].includes(status));
  return [
    pages.unreadable.length && t("checks.unreadable", { pages: pages.unreadable.join(", ") }),
    open.length && !maySettle && t("checks.waiting"),
    isDismissed && t("checks.dismissed"),
  ].filter(Boolean);
}

function reportButton(check, problem) {
  const element = button(".primary", t("checks.report"), async () => {
    element.disabled = true;
    fill(problem);
    try {
      const href = URL.createObjectURL(await (await send(checkPath(check.check_id, "/report"))).blob());
      h("a", { href, download: `${check.record_name.replace(/\.pdf$/i, "")}-report.pdf` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      fill(problem, failure(error));
    }
    element.disabled = false;
  });
  return element;
}

function stepName({ skill, params: { first, last, clauses } }) {
  if (skill === "read_record") return first === last ? t("checks.read_page", { first }) : t("checks.read_pages", { first, last });
  return skill === "check_clauses" ? t("checks.check_clauses", { clauses }) : t("checks.conclude");
}

function stepsPanel(runId, signal, onEnd) {
  const run = new Follower({ runId, signal });
  const [body, problem] = [slot("div.stack"), h("div.slot")];
  const stop = button(".quiet.small", t("run.stop"), () => run.during(post(runPath(runId, "/cancel"))).catch((error) => fill(problem, failure(error))));
  onChange(run, () => {
    const { result, error, events } = run;
    const plan = result?.plan ?? events.findLast(({ kind }) => kind === "plan")?.data;
    const { nodes } = progressOf(run);
    const done = nodes.filter(({ status }) => status === "ok").length;
    // Green beside a clause would read as a pass.
    const step = ({ status }, n) => h("li", { "data-status": status }, badge(status === "ok" ? "made" : status, stepName(plan.steps[n])), h("span.unseen", t(`status.${status}`)));
    stop.hidden = Boolean(result) || !nodes.length;
    body.show([nodes, result?.status, error?.message], () => [
      !result && !error && [loading(t("checks.progress", { done, total: nodes.length })), bar(done / (nodes.length || 1))],
      h("ol.row.steps", nodes.map(step)),
      result && result.status !== "done" && h("p.fault", result.final_answer),
      error && !error.mayPass && failure(error, () => run.refresh()),
    ]);
    if (result) onEnd();
  });
  return panel(t("checks.steps"), h("div.stack", body.element, problem, h("div.row", stop, runLink(runId, t("run.trace"), ".trace"))));
}

// One run: its answer and what it waits for, its plan, its trace and its ratings.

import { session } from "../api.js";
import { verdict } from "../check/findings.js";
import { h, slot } from "../dom.js";
import { count, duration, moment } from "../format.js";
import { Follower, onChange } from "../run/follower.js";
import { graphPane } from "../run/graph.js";
import { outcomePane } from "../run/outcome.js";
import { progressOf } from "../run/progress.js";
import { rating } from "../run/rating.js";
import { timeline } from "../run/timeline.js";
import { badge, empty, failure, loading, panel } from "../widgets.js";
import { t } from "../words.js";
import { conversationHref } from "./ask.js";

export function runView({ id, signal }) {
  const run = new Follower({ runId: id, signal });
  const [title, state, facts, ratings, instead] = [h("h1.text", { tabindex: -1 }), slot("p.row"), slot("dl.facts"), slot(), slot()];
  const [graph, outcome, trace] = [graphPane(signal), outcomePane(run), timeline()];
  const [planPanel, ratingPanel] = [panel(t("run.plan"), graph.element), panel(t("rating.title"), ratings.element)];
  const body = h(
    "div.run",
    h("div.stack", panel(t("run.answer"), outcome.element), planPanel, panel(t("run.timeline"), trace.element)),
    h("div.stack", panel(t("run.details"), facts.element), ratingPanel),
  );
  onChange(run, () => {
    const { about, result, error, events } = run;
    const text = about ? about.request || t("runs.a_plan") : t("run.title");
    if (title.textContent !== text) title.textContent = text;
    body.hidden = !about;
    instead.show([!about, error?.message], () => !about && absence(run));
    if (!about) return;
    state.show([run.status, result?.waits_for], () => [result?.waits_for === "review" ? verdict("review") : badge(run.status), h("span.muted", about.requester), h("span.muted", moment(about.created_at))]);
    const progress = progressOf(run);
    planPanel.hidden = !progress.nodes.length;
    graph.update(progress);
    outcome.update();
    trace.update(events);
    const end = events.findLast(({ kind }) => kind === "result");
    facts.show([result?.status, about.tokens, end?.seq], () => factsOf(about, result && end && new Date(end.time) - new Date(events[0].time)));
    ratingPanel.hidden = !result || !end;
    if (!ratingPanel.hidden) ratings.show(run.events.findLast(({ kind }) => kind === "route")?.seq, () => rating(run));
  });
  return h("div.page.wide", h("header.heading", h("div", h("a.back", { href: "#/runs" }, `← ${t("nav.runs")}`), title, state.element)), instead.element, body);
}

function absence(run) {
  if (run.error?.status === 404) return empty("runs", t("run.missing"), t("run.missing_hint"));
  return run.error ? failure(run.error, () => run.refresh()) : loading();
}

function factsOf(run, ms) {
  const context = h("code", run.context_id);
  const facts = {
    elapsed: ms != null && duration(ms),
    model_calls: count(run.model_calls),
    tokens: run.tokens > 0 && count(run.tokens),
    cost: run.cost > 0 && run.cost.toPrecision(3),
    run_id: h("code", run.run_id),
    trace_id: h("code", run.trace_id),
    context: run.requester === session.me.id ? h("a", { href: conversationHref(run.context_id), title: t("run.continue") }, context) : context,
  };
  return Object.entries(facts).map(([name, value]) => value && h("div", h("dt", t(`run.${name}`)), h("dd", value)));
}

// The list of runs. The search is in the address, so that Back returns to it.

import { get, session } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, shortId } from "../format.js";
import { badge, button, empty, heading, load, option, runLink } from "../widgets.js";
import { t } from "../words.js";

const STATUSES = "running done needs_approval needs_input ambiguous no_route partial failed unknown_outcome stalled rejected declined cancelled expired".split(" ");
const [PAGE, TYPING_MS] = [30, 250];

const row = (run) =>
  h(
    "li",
    badge(run.status),
    runLink(run.run_id, run.request || t("runs.a_plan")),
    h("span.about.muted.fine", session.me.is_admin && h("span.user", run.user_id), h("code", shortId(run.run_id)), moment(run.created_at)),
  );

export function runsView({ query, signal }) {
  const words = h("input", { type: "search", maxlength: 200, "aria-label": t("runs.search"), placeholder: t("runs.search"), value: query.get("q") });
  const options = STATUSES.map((name) => option(name, t(`status.${name}`), name === query.get("status")));
  const status = h("select", { "aria-label": t("runs.status") }, option("", t("runs.any_status")), options);
  const [list, end] = [h("ol.runs.card"), h("div.slot")];
  let [searching, timer] = [new AbortController(), 0];

  function search() {
    clearTimeout(timer);
    searching.abort();
    searching = new AbortController();
    const current = AbortSignal.any([signal, searching.signal]);
    const wanted = Object.entries({ q: words.value.trim(), status: status.value }).filter(([, value]) => value);
    history.replaceState(null, "", `#/runs${wanted.length ? `?${new URLSearchParams(wanted)}` : ""}`);
    const page = async (cursor) => {
      const { items, next } = await get("v1/runs", { query: { ...Object.fromEntries(wanted), limit: PAGE, cursor }, signal: current });
      const rows = items.map(row);
      list.append(...rows);
      if (cursor) rows[0]?.querySelector("a").focus();
      if (next) return button(".more", t("more"), () => load(end, current, () => page(next)));
      return !list.children.length && empty("runs", t(wanted.length ? "runs.no_match" : "runs.empty"), !wanted.length && t("runs.empty_hint"));
    };
    fill(list);
    load(end, current, page);
  }

  words.addEventListener("input", (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(search, TYPING_MS);
  });
  words.addEventListener("compositionend", search);
  status.addEventListener("change", search);
  signal.addEventListener("abort", () => clearTimeout(timer));
  search();
  const onsubmit = (event) => {
    event.preventDefault();
    search();
  };
  const hint = t(session.me.is_admin ? "runs.hint_all" : "runs.hint");
  return h("div.page.wide", heading(t("nav.runs"), hint), h("form.filters", { role: "search", onsubmit }, words, status), list, end);
}

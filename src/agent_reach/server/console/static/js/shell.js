// The navigation, and the view that the address names.

import { send, session } from "./api.js";
import { brand, switches } from "./appearance.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { agentsView } from "./views/agents.js";
import { askView } from "./views/ask.js";
import { checkView } from "./views/check.js";
import { checksView } from "./views/checks.js";
import { inboxView } from "./views/inbox.js";
import { routingView } from "./views/routing.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { inbox } from "./waiting.js";
import { button, failure } from "./widgets.js";
import { t } from "./words.js";

const VIEWS = {
  ask: askView,
  inbox: inboxView,
  checks: (place) => (place.id ? checkView(place) : checksView(place)),
  runs: (place) => (place.id ? runView(place) : runsView(place)),
  agents: agentsView,
  routing: routingView,
};
const offered = () => Object.keys(VIEWS).filter((name) => name !== "checks" || session.me.has_checks);
const main = h("main", { tabindex: -1 });
const tally = h("span.tally", { hidden: true });
let leaving = new AbortController();

export function openShell() {
  addEventListener("hashchange", () => {
    showView();
    (main.querySelector("[data-first]") ?? main.querySelector("h1"))?.focus({ preventScroll: true });
  });
  inbox.addEventListener("change", showTally);
  inbox.keepFresh();
  draw();
}

function draw() {
  const { id, roles } = session.me;
  const link = (name) => h("a", { href: `#/${name}` }, icon(name), h("span", t(`nav.${name}`)), name === "inbox" && tally);
  const leave = button(".quiet", icon("leave"), signOut, { "aria-label": t("nav.leave"), title: t("nav.leave") });
  fill(
    document.getElementById("app"),
    button(".skip", t("nav.skip"), () => main.focus()),
    h(
      "header.side",
      brand("div"),
      h("nav", { "aria-label": t("nav.label") }, offered().map(link)),
      h("div.account", h("div.who", h("strong", id), h("span.muted", roles.join(", "))), h("div.row", switches(draw), leave)),
    ),
    main,
  );
  showView();
}

function showView() {
  const url = new URL(`hash:${location.hash.replace(/^#\/*/, "/")}`);
  const [, named, id = ""] = url.pathname.split("/");
  const name = offered().includes(named) ? named : "ask";
  leaving.abort();
  leaving = new AbortController();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${t(`nav.${name}`)} · Agent-Reach`;
  fill(main, VIEWS[name]({ id: decoded(id), query: url.searchParams, signal: leaving.signal }));
  scrollTo(0, 0);
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function showTally() {
  tally.hidden = !inbox.items?.length;
  tally.textContent = `${inbox.items?.length ?? 0}${inbox.hasMore ? "+" : ""}`;
}

async function signOut() {
  try {
    await send("v1/session", { method: "DELETE", renews: false });
  } catch (error) {
    if (error.status !== 401) return main.prepend(failure(error));
  }
  history.replaceState(null, "", location.pathname);
  location.reload();
}

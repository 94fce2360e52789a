// A conversation. Its context id is in the address, so that it survives a reload.

import { get, newId, paged, session } from "../api.js";
import { h } from "../dom.js";
import { shortId } from "../format.js";
import { icon } from "../icons.js";
import { forTab } from "../preferences.js";
import { Follower } from "../run/follower.js";
import { turn } from "../run/turn.js";
import { button, empty, heading, load } from "../widgets.js";
import { isInLanguage, t } from "../words.js";

const [TURNS_SHOWN, SUGGESTIONS, NEAR_END_PX] = [10, 4, 120];
let draft = "";

export const conversationHref = (contextId) => `#/ask/${encodeURIComponent(contextId)}`;

export function askView({ id, signal }) {
  const remembered = `context.${session.me.id}`;
  const contextId = id || forTab.get(remembered) || newId();
  forTab.set(remembered, contextId);
  history.replaceState(null, "", conversationHref(contextId));

  const [before, turns] = [h("div.slot"), h("ol.turns")];
  const input = h("textarea", { rows: 1, "aria-label": t("ask.label"), placeholder: t("ask.placeholder"), enterkeyhint: "send", "data-first": true });
  const write = (text) => {
    input.value = draft = text;
    input.focus();
  };
  const follow = keepAtEnd(turns, signal);
  const asked = [];
  const ask = (text) => {
    const run = new Follower({ submission: { input: text, context_id: contextId }, signal });
    // A request that was refused goes back into the box, to be mended.
    run.addEventListener("change", () => run.error && !run.error.mayPass && !run.runId && !draft && write(text));
    asked.push(run);
    before.querySelector(".welcome")?.remove();
    turns.append(turn(run, text, ask));
    input.focus();
    follow();
  };

  const earlier = async (cursor) => {
    const { items, next } = await get("v1/runs", { query: { context_id: contextId, limit: TURNS_SHOWN, cursor }, signal });
    const own = items.filter((one) => one.user_id === session.me.id && !asked.some((run) => run.runId === one.run_id));
    turns.prepend(...own.reverse().map((one) => turn(new Follower({ runId: one.run_id, signal }), one.request, ask)));
    if (next) return button(".quiet.more", t("ask.earlier"), () => load(before, signal, () => earlier(next)));
    const greeting = !turns.children.length && (await welcome(write, signal));
    return !turns.children.length && greeting;
  };
  load(before, signal, earlier);

  const fresh = button("", [icon("plus"), t("ask.new")], () => location.assign(conversationHref(newId())));
  const context = [t("ask.context"), " ", h("code", { title: contextId }, shortId(contextId))];
  return h("div.page.ask", heading(t("nav.ask"), context, fresh), h("div.thread", before, turns), composer(input, ask));
}

function composer(input, ask) {
  const onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (!text) return;
    input.value = draft = "";
    ask(text);
  };
  input.value = draft;
  input.addEventListener("input", () => (draft = input.value));
  input.addEventListener("keydown", (event) => {
    // Enter also confirms a candidate in an input method; Safari tells that only by the key code.
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) onsubmit(event);
  });
  return h("form.composer", { onsubmit }, h("div", input, h("button.primary", t("ask.send"))));
}

/** Requests to try are the project's own examples of reads, one from each agent. Those with a number come first, as they stand alone. */
async function welcome(write, signal) {
  const { items } = await paged("v1/agents", { pages: 1, signal });
  const example = (agent) => agent.skills.flatMap((skill) => (skill.effect === "read" ? skill.examples : [])).find(isInLanguage);
  const examples = items.map(example).filter(Boolean).sort((a, b) => /\d/.test(b) - /\d/.test(a));
  const suggestions = examples.slice(0, SUGGESTIONS).map((text) => button("", text, () => write(text)));
  return h("div.welcome", empty("ask", t("ask.empty"), t("ask.empty_hint")), h("div.suggestions", suggestions));
}

/** Scrolls along as the thread grows, unless the reader has scrolled back. Gives a way to take that up again. */
function keepAtEnd(thread, signal) {
  const page = document.documentElement;
  let [follows, last] = [true, 0];
  const onScroll = () => {
    follows = page.scrollHeight - scrollY - innerHeight < NEAR_END_PX || (follows && scrollY >= last);
    last = scrollY;
  };
  const isReading = () => thread.contains(document.activeElement) && !thread.lastChild.contains(document.activeElement);
  const sizes = new ResizeObserver(() => follows && thread.lastChild && !isReading() && scrollTo(0, page.scrollHeight));
  addEventListener("scroll", onScroll, { signal });
  sizes.observe(thread);
  signal.addEventListener("abort", () => sizes.disconnect());
  return () => (follows = true);
}

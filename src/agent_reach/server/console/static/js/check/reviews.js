// An inbox item of the kind `review`.

import { checkPath, get, runPath } from "../api.js";
import { fill, h } from "../dom.js";
import { inbox } from "../waiting.js";
import { failure, loading } from "../widgets.js";
import { findings } from "./findings.js";

export function reviews({ run_id: runId, summary }, onDecision) {
  const element = h("div", loading());
  const list = findings({
    isShown: ({ status, decided_by: name }) => name || ["review", "error"].includes(status),
    async onSettle(settling) {
      const check = await settling;
      list.update(check);
      if (!check.open_reviews.length) await onDecision(get(runPath(runId)));
    },
  });
  async function read() {
    try {
      list.update(await get(checkPath(runId)));
      if (list.element.parentNode !== element) fill(element, list.element);
    } catch (error) {
      fill(element, failure(error, read));
    }
  }
  // The item's summary counts the open reviews, so it changes when someone else settles one.
  const follow = () => {
    if (!element.isConnected) return inbox.removeEventListener("change", follow);
    const now = inbox.items?.find((item) => item.run_id === runId)?.summary;
    if (now && summary !== (summary = now)) read();
  };
  inbox.addEventListener("change", follow);
  read();
  return element;
}

// Ratings of a run's route and its answer.

import { paged, post, runPath, session } from "../api.js";
import { fill, h } from "../dom.js";
import { button, failure, field, option } from "../widgets.js";
import { t } from "../words.js";

export function rating(run) {
  const mine = run.events.filter(({ kind, data }) => kind === "rating" && data.by === session.me.id);
  const clauses = [...new Set(run.events.filter(({ kind }) => kind === "route").map(({ data }) => data.text))];
  const clause = h("select", clauses.map((text, n) => option(n + 1, text)));
  const [receipt, correction] = [h("div.slot", { role: "status" }), h("div.slot")];
  const comment = h("input", { maxlength: 4000, required: true, autocomplete: "off" });

  async function rate(body) {
    try {
      const { taught, message } = await post(runPath(run.runId, "/feedback"), body);
      fill(receipt, h("p.muted.fine", t(taught ? "rating.taught" : "rating.noted"), " ", message));
      run.refresh();
      return true;
    } catch (error) {
      fill(receipt, failure(error));
      return false;
    }
  }

  async function offerSkills() {
    const { items } = await paged("v1/agents", { signal: run.signal });
    const names = [...new Set(items.flatMap((agent) => agent.skills.map((skill) => skill.name)))].sort();
    const skill = h("select", option("", t("rating.no_skill")), names.map((name) => option(name, name)));
    const correct = () => rate({ route: "wrong", skill: skill.value || null, clause: Number(clause.value) });
    fill(correction, h("div.inline", field(t("rating.should_be"), skill), button("", t("rating.correct"), correct)));
  }

  function choices(what, values) {
    const last = mine.findLast(({ data }) => data[what])?.data[what];
    const pick = (value) => async (event) => {
      const chosen = event.currentTarget;
      if (!(await rate({ [what]: value, clause: what === "route" ? Number(clause.value) : null }))) return;
      for (const one of buttons) one.ariaPressed = String(one === chosen);
      if (value === "wrong") await offerSkills().catch((error) => fill(receipt, failure(error)));
      if (value === "right") fill(correction);
    };
    const buttons = values.map((value) => button(".small", t(`rating.${value}`), pick(value), { "aria-pressed": String(value === last) }));
    return h("div.row.spread", { role: "group", "aria-label": t(`rating.${what}`) }, h("span", t(`rating.${what}`)), h("div.row", buttons));
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (await rate({ comment: comment.value })) comment.value = "";
  }

  return h(
    "div.stack",
    clauses.length > 1 && field(t("rating.clause"), clause),
    clauses.length > 0 && [choices("route", ["right", "wrong"]), correction],
    choices("answer", ["good", "bad"]),
    h("form.inline", { onsubmit }, field(t("rating.comment"), comment), h("button", t("rating.send"))),
    receipt,
  );
}

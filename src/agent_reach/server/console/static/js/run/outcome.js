// What a run has to say: a model's text as it is written, then the answer, and the form for what it waits for.

import { post, runPath } from "../api.js";
import { announce, h, slot } from "../dom.js";
import { button, failure, loading } from "../widgets.js";
import { t } from "../words.js";
import { answer } from "./answer.js";
import { decision, decisionKey } from "./decision.js";

export function outcomePane(run) {
  const [said, busy, asked, trouble] = [slot(), slot(), slot(), slot()];
  const element = h("div.outcome.stack", { tabindex: -1 }, said.element, busy.element, asked.element, trouble.element);
  let [told, stopError] = [null, null];
  const stop = () =>
    run.during(post(runPath(run.runId, "/cancel"))).catch((error) => {
      stopError = error;
    });
  const update = () => {
    const { result, waiting, error, events } = run;
    const thoughts = events.filter(({ kind, data }) => kind === "thought" && !data.final).map(({ data }) => data.text);
    const drafts = result ? [] : [...run.drafts.values()].filter((text) => text && !thoughts.includes(text));
    const files = result?.outcomes.flatMap((outcome) => outcome.files);
    said.show([result?.final_answer, files, drafts], () => (result ? answer(result.final_answer, result.outcomes) : drafts.map((text) => h("p.text.draft", text))));
    const isBusy = !result && !error;
    const mayStop = Boolean(run.runId) && run.isKnown;
    const working = () => h("div.row.spread", loading(t(run.isKnown ? "run.working" : "loading")), mayStop && button(".quiet.small", t("run.stop"), stop));
    busy.show([isBusy, mayStop], () => isBusy && working());
    const round = events.findLast(({ kind, data }) => kind === "decision" && data.decision !== "shown")?.seq;
    asked.show([decisionKey(waiting), round], () => waiting && decision(waiting, (deciding) => run.during(deciding)));
    const fault = error ?? (result ? null : stopError);
    trouble.show(fault?.message, () => fault && (error?.mayPass ? h("p.notice", { role: "status" }, fault.message, " ", t("error.retrying")) : failure(fault, () => run.refresh())));
    // Only news is read out, not a run that had already ended when it was opened.
    const news = result ? `${t(`status.${result.status}`)}: ${result.final_answer}` : "";
    if (told !== null && news && news !== told) announce(news);
    if (run.isKnown) told = news;
  };
  return { element, update };
}

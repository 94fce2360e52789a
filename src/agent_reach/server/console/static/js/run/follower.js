// One run, kept up to date: streamed while it goes, and polled while it waits for a person.

import { Refusal, get, newId, runPath, send } from "../api.js";
import { Pacer } from "../pacer.js";
import { messages } from "../stream.js";
import { inbox } from "../waiting.js";

const POLL_MS = 2500;
const EAGER_MS = 300;
const LONGEST_BACKOFF_MS = 10_000;

export class Follower extends EventTarget {
  events = [];
  /** What a model has written so far, by step. */
  drafts = new Map();
  /** The run as it last stood still. It is null while the run goes. */
  result = null;
  /** What does not change: its request, requester, ids and time. */
  about = null;
  /** Its inbox item. */
  waiting = null;
  error = null;
  #key = newId();
  #deciding = 0;
  #pacer;

  /** Give a `runId` to follow, or a `submission` to make. */
  constructor({ runId, submission, signal }) {
    super();
    Object.assign(this, { runId, submission, signal });
    this.#pacer = new Pacer(signal);
    this.#keepUp();
  }

  get status() {
    return this.result?.status ?? "running";
  }

  /** False until a run that was made earlier has been read. */
  get isKnown() {
    return Boolean(this.about || this.submission);
  }

  refresh() {
    this.#pacer.wake();
  }

  /** A decision's reply comes only when the run next stops, so the run is watched closely meanwhile. */
  async during(deciding) {
    this.#deciding++;
    this.refresh();
    try {
      return await deciding;
    } finally {
      this.#deciding--;
      this.refresh();
    }
  }

  async #keepUp() {
    for (let failures = 0; !this.signal.aborted; ) {
      let pause;
      try {
        pause = await this.#catchUp();
        [this.error, failures] = [null, 0];
      } catch (error) {
        if (this.signal.aborted) return;
        this.error = error;
        pause = error.mayPass ? Math.min(EAGER_MS * 2 ** failures++, LONGEST_BACKOFF_MS) : Infinity;
      }
      this.#changed();
      await this.#pacer.pause(pause);
    }
  }

  /** Gives how long to pause before looking again. */
  async #catchUp() {
    const [{ signal }, known] = [this, this.events.length];
    if (this.runId && !this.about) await this.#read();
    const stood = this.result;
    await this.#listen(await this.#open());
    const hasNews = this.events.length > known;
    if (!this.result || (known && hasNews) || this.result !== stood) {
      await this.#read();
      if (!signal.aborted) inbox.refresh();
    }
    // It may have moved on between the end of the stream and the reading of it.
    const lastEnd = this.events.findLast((event) => event.kind === "result");
    if (!this.result || (hasNews && lastEnd?.data.status !== this.status) || this.#deciding) return EAGER_MS;
    return this.result.waits_for || this.status === "stalled" ? POLL_MS : Infinity;
  }

  #open() {
    const { signal } = this;
    if (this.runId) return send(runPath(this.runId, "/stream"), { signal, headers: { "Last-Event-ID": this.events.at(-1)?.seq ?? -1 } });
    const body = { ...this.submission, stream: true };
    return send("v1/runs", { method: "POST", body, signal, headers: { "Idempotency-Key": this.#key } });
  }

  async #listen(response) {
    const isHistory = !this.events.length;
    for await (const { event, data } of messages(response)) {
      if (event === "problem") throw new Refusal(503, data.detail);
      if (event === "result") {
        if (data.status !== this.status || data.proposal !== this.result?.proposal) this.result = null;
        return;
      }
      if (event === "run") [this.runId, this.error] = [data.run_id, null];
      if (event === "text") this.drafts.set(data.step_id, (data.first ? "" : (this.drafts.get(data.step_id) ?? "")) + data.text);
      if (event === "trace") {
        this.events.push(data);
        if (!isHistory && data.kind === "decision" && data.data.decision !== "shown") this.result = this.waiting = null;
      }
      this.#changed();
    }
    throw new Refusal(0);
  }

  async #read() {
    const { signal } = this;
    const run = await get(runPath(this.runId), { signal });
    const gone = (error) => (error.status === 404 ? null : Promise.reject(error));
    this.waiting = run.waits_for ? await get(`v1/inbox/${run.run_id}`, { signal }).catch(gone) : null;
    [this.about, this.result] = [run, run.status === "running" ? null : run];
    if (this.result) this.drafts.clear();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

/** Calls `draw` now, and then at most once a frame however quickly events come. */
export function onChange(follower, draw) {
  let frame = 0;
  follower.addEventListener("change", () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      draw();
    });
  });
  draw();
}

// Version 1 of the node protocol, as docs/protocol.md gives it.
// Heartbeats share the event loop with the handlers, so work that blocks belongs in a worker thread.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";

const VERSION = 1;
const KEPT_MS = 600_000;
const KEPT_CHARS = 32_000_000;
const ENTRY_CHARS = 500;

class Refused extends Error {}

/** The latest replies, bounded in age and in size. */
class Replies {
  #kept = new Map();
  #chars = 0;

  get(id) {
    return this.#kept.get(id)?.text;
  }

  set(id, text) {
    this.#kept.set(id, { text, at: Date.now() });
    this.#chars += text.length + ENTRY_CHARS;
    for (const [oldest, entry] of this.#kept) {
      if (this.#chars <= KEPT_CHARS && Date.now() - entry.at < KEPT_MS) break;
      this.#kept.delete(oldest);
      this.#chars -= entry.text.length + ENTRY_CHARS;
    }
  }
}

/** One connection, and the requests that wait on it. */
class Line {
  frameBytes = Infinity;
  #waiting = new Map();

  constructor(socket) {
    this.socket = socket;
    socket.on("close", () => this.#waiting.forEach((settle) => settle(null)));
  }

  get isOpen() {
    return this.socket.readyState === WebSocket.OPEN;
  }

  write(text) {
    if (this.isOpen) this.socket.send(text);
  }

  tell(frame) {
    const text = JSON.stringify(frame);
    if (Buffer.byteLength(text) > this.frameBytes) throw new Error(`a ${frame.type} frame is too large to send`);
    this.write(text);
  }

  async ask(frame, signal) {
    signal.throwIfAborted();
    const request_id = randomUUID();
    this.tell({ ...frame, request_id });
    const response = new Promise((settle) => (this.isOpen ? this.#waiting.set(request_id, settle) : settle(null)));
    const reply = await Promise.race([response, once(signal, "abort").then(() => null)]);
    this.#waiting.delete(request_id);
    if (!reply) throw new Error("the call or its connection has ended");
    if (reply.status !== "ok") throw new Error(reply.message || reply.status);
    return reply.output;
  }

  settle({ request_id, reply }) {
    this.#waiting.get(request_id)?.(reply);
  }
}

/** `handlers` has a function for each skill: `(payload, context)` gives a reply, such as `{status: "ok", output}`. */
export class ReachNode {
  #replies = new Replies();
  #running = new Map();
  #stopping = new AbortController();
  #line = null;

  constructor({ url, token, manifest, handlers }) {
    Object.assign(this, { token, manifest, handlers });
    this.url = `${url.replace(/^http/, "ws").replace(/\/$/, "")}/v1/nodes`;
  }

  /** Until `stop`. Rejects if the server refuses the token or the manifest. */
  async run() {
    const { signal } = this.#stopping;
    for (let failures = 0; !signal.aborted; failures++) {
      const { why, lastedMs } = await this.#dial();
      if (signal.aborted) return;
      if (lastedMs > 5000) failures = 0;
      const pauseMs = Math.min(250 * 2 ** failures, 15_000) * (1 + Math.random());
      console.error(`Not connected (${why}). Dialling again in ${(pauseMs / 1000).toFixed(1)} s.`);
      await sleep(pauseMs, null, { signal }).catch(() => {});
    }
  }

  stop() {
    this.#stopping.abort();
    this.#line?.tell({ type: "goodbye" });
  }

  #dial() {
    const headers = { Authorization: `Bearer ${this.token}` };
    const socket = new WebSocket(this.url, { headers, handshakeTimeout: 10_000 });
    const line = new Line(socket);
    let fault, welcomedAt, beating;
    let silence = setTimeout(() => socket.terminate(), 30_000);

    const welcomed = ({ heartbeat_s, frame_bytes }) => {
      [this.#line, line.frameBytes, welcomedAt] = [line, frame_bytes, Date.now()];
      beating = setInterval(() => line.tell({ type: "heartbeat", version: this.manifest.version ?? "1" }), heartbeat_s * 1000);
      clearTimeout(silence);
      silence = setTimeout(() => socket.terminate(), heartbeat_s * 2500);
      if (this.#stopping.signal.aborted) this.stop();
    };
    const takers = new Map(
      Object.entries({
        welcome: welcomed,
        describe: () => line.tell({ type: "manifest", manifest: this.manifest }),
        call: (frame) => this.#begin(frame, line),
        cancel: (frame) => this.#cancel(frame.message_id),
        response: (frame) => line.settle(frame),
        error: ({ code, message }) => (fault = new (["forbidden", "bad_manifest"].includes(code) ? Refused : Error)(message)),
      }),
    );

    socket.on("open", () => line.tell({ type: "hello", protocol_version: VERSION, manifest: this.manifest }));
    socket.on("message", (data) => {
      silence.refresh();
      const frame = JSON.parse(data);
      takers.get(frame.type)?.(frame);
    });
    socket.on("unexpected-response", (_, { statusCode }) => {
      fault = new ([401, 403].includes(statusCode) ? Refused : Error)(`the server answered HTTP ${statusCode}`);
      socket.terminate();
    });
    socket.on("error", (error) => (fault ??= error));
    return new Promise((resolve, reject) =>
      socket.on("close", () => {
        clearInterval(beating);
        clearTimeout(silence);
        this.#line = null;
        if (fault instanceof Refused) reject(fault);
        else resolve({ why: fault?.message ?? "the connection closed", lastedMs: welcomedAt ? Date.now() - welcomedAt : 0 });
      }),
    );
  }

  async #begin(call, line) {
    const id = call.envelope.message_id;
    const stored = this.#replies.get(id);
    if (stored) return line.write(stored);
    if (this.#running.has(id)) return void (this.#running.get(id).line = line);
    const control = new AbortController();
    const deadline = setTimeout(() => this.#cancel(id), Math.min(call.timeout_s * 1000, 2 ** 31 - 1));
    this.#running.set(id, { line, control, deadline });
    try {
      this.#end(id, await this.#handle(call, line, control.signal));
    } catch (error) {
      // Nothing says whether it threw before or after its write. For a read, the server counts this as a failure.
      this.#end(id, { status: "unknown_outcome", message: String(error) });
    }
  }

  #handle({ envelope, slots, history }, line, signal) {
    const { protocol_version, message_id, skill } = envelope;
    if (protocol_version !== VERSION || !Object.hasOwn(this.handlers, skill)) {
      return { status: "failed", fault: "request", message: `this node has no ${skill} in version ${protocol_version}` };
    }
    const ask = (type, more) => line.ask({ type, message_id, ...more }, signal);
    const reach = {
      call: (skill, payload = {}) => ask("invoke", { skill, payload }),
      remember: (slots) => ask("remember", { slots }),
      history: async () => (await ask("history")).turns,
      trace: (kind, data) => line.tell({ type: "trace", message_id, kind, data }),
    };
    return this.handlers[skill](envelope.payload, { ...envelope, slots, history, reach, signal });
  }

  #cancel(id) {
    this.#running.get(id)?.control.abort();
    this.#end(id, { status: "unknown_outcome", fault: "timeout", message: "it was stopped at its deadline" });
  }

  #end(id, reply) {
    const running = this.#running.get(id);
    if (!running) return;
    const framed = (reply) => JSON.stringify({ type: "reply", message_id: id, reply });
    let text = framed(reply);
    if (Buffer.byteLength(text) > running.line.frameBytes) {
      text = framed({ status: "unknown_outcome", message: "its reply is too large to send" });
    }
    this.#running.delete(id);
    clearTimeout(running.deadline);
    this.#replies.set(id, text);
    running.line.write(text);
  }
}

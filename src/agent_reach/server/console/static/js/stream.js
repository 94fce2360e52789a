// Server-sent events from `fetch`. EventSource can neither POST nor tell an expired session from a lost connection.

import { Refusal } from "./api.js";
import { parse } from "./json.js";

const SILENCE_MS = 45_000; // the server pings every 15 s

export async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, event, data] = ["", "", []];
  for (;;) {
    const timer = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { value, done } = await reader
      .read()
      .catch(() => Promise.reject(new Refusal(0)))
      .finally(() => clearTimeout(timer));
    if (done) return;
    const lines = (rest + value).split(/\r?\n/);
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("event:")) event = line.slice(6).trim();
      else if (line.startsWith("data:")) data.push(line.slice(5));
      else if (!line && data.length) {
        yield { event, data: parse(data.join("\n")) };
        [event, data] = ["", []];
      }
    }
  }
}

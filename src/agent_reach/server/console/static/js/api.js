// The HTTP API. Every address is relative to the page, so that the server may be mounted anywhere.

import { parse } from "./json.js";
import { t } from "./words.js";

export const session = {
  me: null,
  /** Settles once the person has signed in again. */
  renew: null,
};

export class Refusal extends Error {
  /** With the status 0, the server was not reached. */
  constructor(status, detail) {
    super(status ? t("error.refused", { detail }) : t("error.unreachable"));
    this.status = status;
  }

  get mayPass() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

export function address(path, query = {}) {
  const url = new URL(`../${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
  return url;
}

export const runPath = (runId, rest = "") => `v1/runs/${encodeURIComponent(runId)}${rest}`;
export const checkPath = (anyId, rest = "") => `v1/checks/${encodeURIComponent(anyId)}${rest}`;
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** A request that finds the session expired waits for a new one and is sent again, so nothing typed is lost. */
export async function send(path, { method = "GET", query, body, file, headers, signal, renews = true } = {}) {
  const json = body && { "Content-Type": "application/json" };
  const request = { method, signal, cache: "no-store", headers: { ...json, ...headers }, body: file ?? (body && JSON.stringify(body)) };
  for (;;) {
    const response = await fetch(address(path, query), request).catch((error) => {
      throw signal?.aborted ? error : new Refusal(0);
    });
    if (response.ok) return response;
    const problem = await response.json().catch(() => ({}));
    if (response.status !== 401 || !renews) throw new Refusal(response.status, problem.detail ?? `HTTP ${response.status}`);
    await session.renew();
  }
}

export async function get(path, options) {
  const response = await send(path, options);
  const text = await response.text().catch(() => Promise.reject(new Refusal(0)));
  return parse(text);
}

export const post = (path, body = {}, options = {}) => get(path, { ...options, method: "POST", body });

/** The items of the first `pages` pages, and whether there are more. */
export async function paged(path, { pages = Infinity, limit = 200, signal } = {}) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { query: { limit, cursor }, signal });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && --pages);
  return { items, hasMore: Boolean(cursor) };
}

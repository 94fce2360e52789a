// The inbox, kept fresh for the navigation's count and for its own view.

import { paged } from "./api.js";
import { Pacer } from "./pacer.js";

const POLL_MS = 5000;

class Inbox extends EventTarget {
  items = null;
  hasMore = false;
  error = null;
  pages = 1;
  #pacer = new Pacer();

  refresh() {
    this.#pacer.wake();
  }

  async keepFresh() {
    for (;;) {
      try {
        Object.assign(this, await paged("v1/inbox", { pages: this.pages, limit: 50 }), { error: null });
      } catch (error) {
        this.error = error;
      }
      this.dispatchEvent(new Event("change"));
      await this.#pacer.pause(POLL_MS);
    }
  }
}

export const inbox = new Inbox();

/** The pauses of a loop that polls. They last while the tab is hidden, and `wake` cuts this one or the next short. */
export class Pacer {
  #woken = false;
  #end = null;

  constructor(signal) {
    signal?.addEventListener("abort", () => this.wake());
    document.addEventListener("visibilitychange", () => document.hidden || this.wake(), { signal });
  }

  wake() {
    this.#woken = true;
    this.#end?.();
  }

  async pause(ms) {
    let timer;
    if (!this.#woken) {
      await new Promise((end) => {
        this.#end = end;
        if (ms < Infinity) timer = setTimeout(() => document.hidden || end(), ms);
      });
    }
    clearTimeout(timer);
    this.#woken = false;
  }
}

import { get, session } from "./api.js";
import { applyAppearance } from "./appearance.js";
import { fill, h } from "./dom.js";
import { openShell } from "./shell.js";
import { signIn } from "./signin.js";
import { failure } from "./widgets.js";

const app = document.getElementById("app");
let renewing = null;

async function renew() {
  const focused = document.activeElement;
  const me = await signIn({ expired: true });
  if (me.id !== session.me.id) {
    // What is on the page, and what waits to be sent, is the other person's.
    location.reload();
    await new Promise(() => {});
  }
  [session.me, renewing, app.hidden] = [me, null, false];
  focused?.focus();
}

session.renew = () => (renewing ??= renew());
applyAppearance();
try {
  const signedOut = (error) => (error.status === 401 ? signIn({ expired: false }) : Promise.reject(error));
  session.me = await get("v1/me", { renews: false }).catch(signedOut);
  openShell();
} catch (error) {
  fill(app, h("main.alone", failure(error, () => location.reload())));
}
app.hidden = false;
app.querySelector("[data-first]")?.focus();

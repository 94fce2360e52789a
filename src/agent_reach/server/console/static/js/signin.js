import { address, get, post } from "./api.js";
import { brand, switches } from "./appearance.js";
import { fill, h } from "./dom.js";
import { failure, field } from "./widgets.js";
import { t } from "./words.js";

/** Covers the page until the person has signed in, and gives who they are. The address stays, so a link survives. */
export async function signIn({ expired }) {
  const [entrance, app] = ["entrance", "app"].map((id) => document.getElementById(id));
  const { oidc } = await get("auth/options", { renews: false }).catch(() => ({}));
  const token = h("input", { type: "password", required: true, autocomplete: "off", spellcheck: "false" });
  const me = await new Promise((signedIn) => {
    const draw = () => fill(entrance, h("main", form({ token, oidc, expired, signedIn }), h("div.row", switches(draw))));
    draw();
    [entrance.hidden, app.hidden] = [false, true];
    token.focus();
  });
  fill(entrance);
  entrance.hidden = true;
  return me;
}

function form({ token, oidc, expired, signedIn }) {
  const problem = h("div.slot");
  const invalid = () => fill(problem, failure({ message: t("signin.invalid") }));
  const onsubmit = (event) => {
    event.preventDefault();
    const secret = token.value.trim();
    if (!/^[ -~]+$/.test(secret)) return invalid(); // a header could not carry it
    post("v1/session", {}, { headers: { Authorization: `Bearer ${secret}` }, renews: false }).then(signedIn, (error) =>
      error.status === 401 ? invalid() : fill(problem, failure(error)),
    );
  };
  const toProvider = () => location.assign(address("auth/login", { next: location.hash || "#/ask" }));
  return h(
    "form.card.stack",
    { onsubmit },
    brand("h1"),
    expired ? h("p.notice", { role: "alert" }, t("signin.expired")) : h("p.muted", t("signin.hint")),
    oidc && [h("button.primary", { type: "button", onclick: toProvider }, t("signin.oidc")), h("p.or", t("signin.or"))],
    field(t("signin.token"), token),
    problem,
    h(oidc ? "button" : "button.primary", t("signin.submit")),
    h("p.muted.fine", t("signin.issue"), " ", h("code", "reach token issue")),
  );
}

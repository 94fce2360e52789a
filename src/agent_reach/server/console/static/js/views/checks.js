// Starting a compliance check, and the list of those that have been made.

import { get, paged, session } from "../api.js";
import { verdict } from "../check/findings.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { badge, button, checkLink, empty, failure, field, heading, load, loading, option, panel } from "../widgets.js";
import { t } from "../words.js";

const PAGE = 30;

const row = (check) =>
  h(
    "li",
    check.verdict ? verdict(check.verdict) : badge(check.status),
    checkLink(check.check_id, check.record_name),
    h("span.about.muted.fine", h("span.user", check.regulation), session.me.is_approver && h("span.user", check.user_id), moment(check.created_at)),
  );

export function checksView({ signal }) {
  const [start, list, end] = [h("div"), h("ol.runs.card"), h("div.slot")];
  const page = async (cursor) => {
    const { items, next } = await get("v1/checks", { query: { limit: PAGE, cursor }, signal });
    list.append(...items.map(row));
    if (next) return items.length ? button(".more", t("more"), () => load(end, signal, () => page(next))) : page(next);
    return !list.children.length && empty("checks", t("checks.empty"), t("checks.empty_hint"));
  };
  load(start, signal, async () => starter((await paged("v1/regulations", { signal })).items, signal));
  load(end, signal, page);
  return h("div.page.wide", heading(t("nav.checks"), t("checks.hint")), panel(t("checks.new"), start), list, end);
}

/** The browser's own file box would speak the browser's language, and not the console's. */
function picker(label, accept, text, onchange) {
  const name = h("span.name", text);
  const input = h("input", { type: "file", accept, title: "", "aria-label": label, onchange: () => onchange(input.files[0], name, input) });
  return h("div.picker", name, input);
}

function starter(regulations, signal) {
  const [choice, progress, preview] = [h("select", { onchange: showRequirements }), h("div.slot"), h("div.slot")];
  let record = null;

  function offer({ name, version } = {}) {
    const options = regulations.map((one, n) => option(n, t("checks.versioned", one), one.name === name && one.version === version));
    fill(choice, options.length ? options : option("", t("checks.none")));
    showRequirements();
  }

  function showRequirements() {
    const [{ name, version, requirements: count }, body] = [regulations[choice.value] ?? {}, h("div")];
    const requirement = (one) => h("li", h("strong", one.clause_id), h("span", one.required_element), h("code.muted", one.validation_rule));
    const read = async () => h("ol.requirements", (await get(`v1/regulations/${encodeURIComponent(name)}`, { query: { version }, signal })).requirements.map(requirement));
    const details = h("details", { ontoggle: () => details.open && load(body, signal, read) }, h("summary", t("checks.requirements", { count })), body);
    fill(preview, name && details);
  }

  async function during(text, work) {
    controls.disabled = true;
    fill(progress, loading(text));
    try {
      await work();
      fill(progress);
    } catch (error) {
      fill(progress, failure(error));
    }
    controls.disabled = false;
  }

  const upload = (file, _name, input) =>
    file &&
    during(t("checks.reading"), async () => {
      const kept = await get(`v1/regulations/${encodeURIComponent(file.name)}`, { method: "PUT", file, signal }).finally(() => (input.value = ""));
      regulations = (await paged("v1/regulations", { signal })).items;
      offer(kept);
    });
  const choose = (file, name) => {
    record = file;
    name.textContent = file?.name ?? t("checks.choose");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    during(t("checks.uploading"), async () => {
      if (!choice.value) throw new Error(t(session.me.is_approver ? "checks.no_regulation" : "checks.ask_for_one"));
      if (!record) throw new Error(t("checks.no_record"));
      const { name, version } = regulations[choice.value];
      const check = await get("v1/checks", { method: "POST", file: record, query: { regulation: name, version, name: record.name }, signal });
      location.hash = `#/checks/${check.check_id}`;
    });
  };
  const controls = h(
    "fieldset.starter",
    h("div.inline", field(t("checks.regulation"), choice), session.me.is_approver && picker(t("checks.upload"), null, t("checks.upload"), upload)),
    h("div.field", h("span", t("checks.record")), picker(t("checks.record"), ".pdf,application/pdf", t("checks.choose"), choose)),
    h("button.primary", t("checks.start")),
  );
  offer();
  return h("form.stack", { onsubmit }, controls, progress, preview);
}

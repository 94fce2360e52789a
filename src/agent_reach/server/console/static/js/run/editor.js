// The arguments of the steps that wait for approval, as a form. Only what was changed is sent.

import { h } from "../dom.js";
import { parse, shown } from "../json.js";
import { field, option } from "../widgets.js";
import { half, t } from "../words.js";

const typesOf = (schema) => [schema, ...(schema.anyOf ?? [])].flatMap((one) => one.type ?? []);

export function textarea(value = "", attributes = {}) {
  return Object.assign(h("textarea", { rows: 1, ...attributes }), { value });
}

export function parsed(text, name) {
  try {
    return parse(text);
  } catch {
    throw new Error(t("decide.not_json", { name }));
  }
}

function control(name, value, schema) {
  const types = typesOf(schema);
  const choices = schema.enum ?? (types.join() === "boolean" || typeof value === "boolean" ? [true, false] : null);
  if (choices) {
    const all = choices.includes(value) ? choices : [value, ...choices];
    const element = h("select", all.map((one, n) => option(n, shown(one), one === value)));
    return { element, read: () => all[element.value] };
  }
  const isText = types.length ? types.includes("string") : value == null || typeof value === "string";
  const element = textarea(shown(value, 2), { class: !isText && "mono", spellcheck: "false" });
  return { element, read: () => (isText ? element.value : parsed(element.value, name)) };
}

export function editor(steps) {
  const controls = [];
  const group = ({ step_id: step, skill, writes, arguments: values, input_schema: schema }) => {
    const declared = schema?.properties ?? {};
    const fields = Object.keys({ ...values, ...declared }).map((name) => {
      const { element, read } = control(name, values[name], declared[name] ?? {});
      controls.push({ step, name, read, element, before: element.value });
      const label = half(declared[name]?.title ?? declared[name]?.description);
      return field([h("code", name), label && label !== name && ` · ${label}`], element);
    });
    const legend = h("legend", h("code.strong", `${step}. ${skill}`), " ", writes && h("span.tag.held", t("effect.write")));
    return fields.length > 0 && h("fieldset", legend, h("div.fields", fields));
  };
  const groups = steps.map(group);
  const changed = () => controls.filter(({ element, before }) => element.value !== before);
  const edits = () => {
    const found = {};
    for (const { step, name, read } of changed()) found[step] = { ...found[step], [name]: read() };
    return found;
  };
  const oninput = () => controls.forEach(({ element, before }) => element.classList.toggle("edited", element.value !== before));
  const element = controls.length > 0 && h("details.editor", { oninput }, h("summary", t("decide.edit")), groups);
  return { element, edits, isEdited: () => changed().length > 0 };
}

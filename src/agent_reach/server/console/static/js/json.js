// JSON that keeps the digits of a long id, which a double would round in front of an approver.

const exact = (_key, value, { source } = {}) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && source ? JSON.rawJSON(source) : value;

export const parse = (text) => JSON.parse(text, exact);
export const shown = (value, indent) => (typeof value === "string" ? value : (JSON.stringify(value, null, indent) ?? ""));

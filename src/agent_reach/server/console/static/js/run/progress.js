// A run's plan as nodes and edges, with how far each step has come.

const REFERENCE = /\{\{\s*step_(\d+)([^{}]*?)\s*\}\}/g;
const IN_CONDITION = /(?<![\w.])step_(\d+)(?=\s*[.[}])/g;
const AS_TEXT = ["request", "edit", "context", "filter", "model"]; // a reference in such a value is only text

const texts = (value) =>
  typeof value === "string" ? [value] : value && typeof value === "object" ? Object.values(value).flatMap(texts) : [];

/** One edge for each pair of steps, of the strongest kind that joins them. */
function edgesInto(step) {
  const edges = new Map();
  const join = (from, kind, name) => {
    if (!edges.has(from)) edges.set(from, { from, to: step.step_id, kind, names: [] });
    if (name && !edges.get(from).names.includes(name)) edges.get(from).names.push(name);
  };
  for (const [name, value] of Object.entries(step.params ?? {})) {
    if (AS_TEXT.includes(step.origins?.[name]?.kind)) continue;
    for (const text of texts(value)) for (const [, from] of text.matchAll(REFERENCE)) join(Number(from), "value", name);
  }
  for (const from of step.uses ?? []) join(from, "uses");
  for (const [, from] of (step.when ?? "").matchAll(IN_CONDITION)) join(Number(from), "when");
  for (const from of step.after ?? []) join(from, "after");
  return [...edges.values()];
}

export function graphOf(plan, states = new Map(), otherwise = "pending") {
  const steps = plan?.steps ?? [];
  const ids = new Set(steps.map((step) => step.step_id));
  const node = ({ step_id: id, skill, agent_id: agent, when }) => ({ id, skill, agent, when, status: otherwise, ...states.get(id) });
  return { nodes: steps.map(node), edges: steps.flatMap(edgesInto).filter(({ from, to }) => ids.has(from) && from !== to) };
}

export function progressOf({ events, result }) {
  const states = new Map();
  const set = (id, state) => states.set(id, { ...states.get(id), ...state });
  let [plan, held] = [null, []];
  for (const { kind, step_id: id, data } of events) {
    if (kind === "plan") plan = data;
    if (kind === "approval_requested") held = data.steps;
    if (kind === "step_started") set(id, { status: "running", agent: data.agent_id, ms: null });
    if (kind === "step") set(id, { status: data.status, ms: data.duration_ms });
    if (kind === "undo" && data.status === "undone") set(id, { status: "undone" });
  }
  // A settled step has no event of its own.
  for (const { step_id: id, status, undo } of result?.outcomes ?? []) set(id, { status: undo === "undone" ? undo : status });
  for (const id of result?.waits_for === "approval" ? held : []) {
    if (states.get(id)?.status !== "paused") set(id, { status: "needs_approval" });
  }
  return graphOf(result?.plan ?? plan, states, result && !result.waits_for ? "not_run" : "pending");
}

import { svg } from "./dom.js";

const PATHS = {
  ask: "M4 6a2 2 0 0 1 2-2h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 4v-4H6a2 2 0 0 1-2-2z",
  inbox: "M4 13l2.5-8h11l2.5 8v6H4zM4 13h5l1 2.5h4l1-2.5h5",
  runs: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  checks: "M6 3h8l5 5v13H6zM14 3v5h5M9 14l2.5 2.5L16 12",
  agents: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  routing: "M3 12h5c5 0 4-6 9-6h4M8 12c5 0 4 6 9 6h4M18 3l3 3-3 3M18 15l3 3-3 3",
  theme: "M12 4a8 8 0 1 0 8 9.5A6.5 6.5 0 0 1 12 4z",
  leave: "M10 5H5v14h5M10 12h10M16 8l4 4-4 4",
  plus: "M12 5v14M5 12h14",
};

export const icon = (name) => svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));

// A plan drawn as SVG: from left to right where that fits, and else downwards.

import { h, slot, svg } from "../dom.js";
import { cut, duration } from "../format.js";
import { toneOf } from "../widgets.js";
import { t } from "../words.js";
import { layOut } from "./layout.js";

const [WIDTH, HEIGHT, MARGIN] = [188, 54, 3];
const SIDEWAYS = { length: WIDTH, breadth: HEIGHT, gap: 96, spacing: 14 };
const DOWNWARDS = { length: HEIGHT, breadth: WIDTH, gap: 40, spacing: 14 };
const SMALLEST_SCALE = 0.74;

export function graphPane(signal) {
  const { element, show } = slot("div.graph");
  let graph = { nodes: [] };
  const update = (next = graph) => {
    graph = next;
    element.hidden = !graph.nodes.length;
    if (element.hidden || !element.clientWidth) return;
    const room = element.clientWidth - 32;
    const [sideways, downwards] = [layOut(graph, SIDEWAYS), layOut(graph, DOWNWARDS)];
    const isSideways = sideways.along * SMALLEST_SCALE <= room || sideways.along <= downwards.across;
    show([graph, isSideways], () => drawing(graph, isSideways ? sideways : downwards, isSideways));
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => update()));
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());
  return { element, update };
}

function drawing(graph, layout, isSideways) {
  const { length } = isSideways ? SIDEWAYS : DOWNWARDS;
  const point = (along, across) => (isSideways ? [along, across] : [across, along]);
  const [width, height] = point(layout.along, layout.across).map((size) => size + 2 * MARGIN);
  const statusOf = new Map(graph.nodes.map(({ id, status }) => [id, status]));
  const picture = svg(
    "svg",
    { width, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`, "aria-hidden": "true" },
    layout.routes.map((route) => edge(route, { length, point, isSideways, isPassed: statusOf.get(route.edge.from) === "ok" })),
    graph.nodes.map((one) => {
      const { along, across, size } = layout.boxes.get(one.id);
      return node(one, point(along, across - size / 2));
    }),
  );
  picture.style.minWidth = `${width * SMALLEST_SCALE}px`;
  return [picture, h("ol.unseen", { "aria-label": t("run.plan") }, graph.nodes.map((one) => h("li", inWords(one, graph.edges))))];
}

function inWords({ id, skill, status, when }, edges) {
  const earlier = edges.filter(({ to }) => to === id).map(({ from }) => from);
  const parts = [`${id}. ${skill}`, t(`status.${status}`), earlier.length && t("edge.follows", { steps: earlier.join(", ") })];
  return [...parts, when && `${t("edge.when")} ${when}`].filter(Boolean).join(" · ");
}

function node({ id, skill, agent, status, ms, when }, [x, y]) {
  return svg(
    `g.node.${toneOf(status)}`,
    { transform: `translate(${x} ${y})`, "data-status": status },
    svg("title", [skill, agent, when].filter(Boolean).join("\n")),
    svg("rect", { width: WIDTH, height: HEIGHT, rx: 9 }),
    svg("circle", { cx: 22, cy: HEIGHT / 2, r: 11 }),
    svg("text.ordinal", { x: 22, y: HEIGHT / 2 + 4 }, String(id)),
    svg("text.skill", { x: 42, y: 23 }, cut(skill, 19)),
    svg("text.state", { x: 42, y: 40 }, t(`status.${status}`), ms > 0 && svg("tspan", ` · ${duration(ms)}`)),
  );
}

function edge({ edge: { kind, names }, stops }, { length, point, isSideways, isPassed }) {
  const [first, second, last] = [stops[0], stops[1], stops.at(-1)];
  let path = `M${point(first.along + length, first.across)}`;
  stops.slice(1).forEach((stop, n) => {
    const middle = (stops[n].along + length + stop.along) / 2;
    path += `C${point(middle, stops[n].across)} ${point(middle, stop.across)} ${point(stop.along - 6, stop.across)}`;
    if (stop !== last) path += `L${point(stop.along + length, stop.across)}`;
  });
  const head = `M${point(last.along - 7, last.across - 4)}L${point(last.along, last.across)}L${point(last.along - 7, last.across + 4)}z`;
  const label = kind === "value" ? names.join(", ") : t(`edge.${kind}`);
  const [x, y] = point((first.along + length + second.along) / 2, (first.across + second.across) / 2);
  const place = isSideways ? { x: x - 2, y: y - 6, "text-anchor": "middle" } : { x: x + 8, y: y + 2 };
  return svg(
    `g.edge.${kind}`,
    { class: isPassed && "passed" },
    svg("title", label),
    svg("path.line", { d: path }),
    svg("path.head", { d: head }),
    svg("text", place, cut(label, 13)),
  );
}

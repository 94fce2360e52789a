// Places a graph in layers. An edge that skips a layer gets a lane in it, so that it passes behind no node.

const LANE = 4;

function depths({ nodes, edges }) {
  const depth = new Map(nodes.map((node) => [node.id, 0]));
  // A bounded number of rounds, since a plan that was refused may have a cycle.
  for (let round = 1, moved = true; moved && round < nodes.length; round++) {
    moved = false;
    for (const { from, to } of edges) {
      const least = Math.min(depth.get(from) + 1, nodes.length - 1);
      if (depth.get(to) < least) moved = Boolean(depth.set(to, least));
    }
  }
  return depth;
}

/** In the flow's own terms: `along` runs from layer to layer, and `across` within one. A box's `across` is its middle. */
export function layOut(graph, { length, breadth, gap, spacing }) {
  const depth = depths(graph);
  const layers = Array.from({ length: Math.max(...depth.values()) + 1 }, () => []);
  const add = (layer, size, parents) => {
    const box = { along: layer * (length + gap), size, parents };
    layers[layer].push(box);
    return box;
  };
  const boxes = new Map(graph.nodes.map(({ id }) => [id, add(depth.get(id), breadth, [])]));
  const routes = graph.edges
    .filter(({ from, to }) => depth.get(from) < depth.get(to))
    .map((edge) => {
      const stops = [boxes.get(edge.from)];
      for (let layer = depth.get(edge.from) + 1; layer < depth.get(edge.to); layer++) stops.push(add(layer, LANE, [stops.at(-1)]));
      boxes.get(edge.to).parents.push(stops.at(-1));
      return { edge, stops: [...stops, boxes.get(edge.to)] };
    });
  const extent = (layer) => layer.reduce((sum, box) => sum + box.size + spacing, -spacing);
  const pull = ({ parents }) => parents.reduce((sum, parent) => sum + parent.across, 0) / (parents.length || 1);
  const across = Math.max(...layers.map(extent));
  for (const layer of layers) {
    // A layer stands opposite what feeds it, as far as there is room.
    const middle = layer === layers[0] ? across / 2 : layer.reduce((sum, box) => sum + pull(box), 0) / layer.length;
    let next = Math.max(0, Math.min(middle - extent(layer) / 2, across - extent(layer)));
    for (const box of layer.sort((a, b) => pull(a) - pull(b))) {
      box.across = next + box.size / 2;
      next += box.size + spacing;
    }
  }
  return { boxes, routes, across, along: layers.length * (length + gap) - gap };
}

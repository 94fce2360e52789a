// An answer is plain text. Its tables are padded for a terminal, and no font of a browser keeps Chinese to two cells,
// so lines whose columns start at the same cells are set as a table.

import { address } from "../api.js";
import { h } from "../dom.js";
import { cells } from "../format.js";
import { table } from "../widgets.js";

const NUMBER = /^(-|[-+]?[¥$€]?[\d,]+(\.\d+)?%?)$/;
const PICTURES = ["image/png", "image/jpeg"];

function columns(line) {
  let [start, read] = [0, 0];
  const found = [...line.matchAll(/[^ ]+(?: [^ ]+)*/g)].map((match) => {
    start += cells(line.slice(read, match.index));
    read = match.index;
    return [start, match[0]];
  });
  return new Map(found);
}

/** Each block is a string, or a table's rows. */
export function blocks(text) {
  const lines = text.split("\n");
  const split = lines.map(columns);
  const found = [];
  for (let first = 0; first < lines.length; ) {
    const head = split[first];
    const fits = (row) => row?.size > 1 && [...row.keys()].every((start) => head.has(start));
    let end = first;
    while (fits(split[end])) end++;
    if (end - first > 1) found.push(split.slice(first, end).map((row) => [...head.keys()].map((start) => row.get(start) ?? "")));
    else if (typeof found.at(-1) === "string") found.push(`${found.pop()}\n${lines[first]}`);
    else found.push(lines[first]);
    first = Math.max(end, first + 1);
  }
  return found;
}

function laidOut(block) {
  if (typeof block === "string") return block.trim() && h("p.text", block.replace(/^\n+|\n+$/g, ""));
  const [head, ...rows] = block;
  return table(".grid", head, rows, [...head.keys()].filter((n) => rows.every((row) => NUMBER.test(row[n]))));
}

function file({ file_id: id, name, media_type: type }) {
  const href = address(`v1/files/${encodeURIComponent(id)}`);
  return PICTURES.includes(type)
    ? h("a.chart", { href, target: "_blank" }, h("img", { src: href, alt: name }))
    : h("a", { href, download: name }, name);
}

export const answer = (text, outcomes = []) =>
  h("div.answer", blocks(text).map(laidOut), outcomes.flatMap((outcome) => outcome.files).map(file));

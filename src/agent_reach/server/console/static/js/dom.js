// Every element is made here. A string is always a text node or an attribute's value, and is never parsed.

const SVG = "http://www.w3.org/2000/svg";

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

/** `h("a.quiet", {href}, "text")`. A value that may be an object must go through `shown` first. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);
export const fill = (element, ...children) => element.replaceChildren(...present(children));

/** A place that is drawn again only when its key changes, so that focus, selection and typing in it survive. */
export function slot(selector = "div.slot") {
  const element = h(selector);
  let drawn;
  const show = (key, draw) => {
    if (drawn !== (drawn = JSON.stringify([key]))) fill(element, draw());
  };
  return { element, show };
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

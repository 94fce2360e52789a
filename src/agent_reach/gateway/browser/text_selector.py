"""Narrows a selector to the elements that show a given text. The text travels as hex digits, so it is never syntax."""

ENGINE = "reach_text"
SCRIPT = r"""({
  queryAll(root, hex) {
    const tidy = text => text.replace(/\s+/g, " ").trim();
    const bytes = Uint8Array.from(hex.slice(1).match(/../g) ?? [], pair => parseInt(pair, 16));
    const wanted = tidy(new TextDecoder().decode(bytes));
    const shows = element => tidy(element.innerText ?? element.textContent) === wanted;
    return wanted && [root, ...root.querySelectorAll("*")].some(shows) ? [root] : [];
  },
  query(root, hex) { return this.queryAll(root, hex)[0] ?? null; },
})"""


def showing(text: str) -> str:
    return f"{ENGINE}=x{text.encode().hex()}"

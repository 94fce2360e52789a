// The switches for the language and the theme.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { forBrowser } from "./preferences.js";
import { button } from "./widgets.js";
import { isChinese, t } from "./words.js";

const isDark = () => (forBrowser.get("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";

export function applyAppearance() {
  document.documentElement.lang = isChinese() ? "zh-CN" : "en";
  document.documentElement.dataset.theme = forBrowser.get("theme") ?? "";
}

export function switches(redraw) {
  const [other, name] = isChinese() ? ["en", "English"] : ["zh-CN", "中文"];
  const choose = (preference, value) => {
    forBrowser.set(preference, value);
    applyAppearance();
  };
  const translate = () => {
    choose("language", other);
    redraw();
    document.querySelector("body > :not([hidden]) .language").focus();
  };
  const shade = () => choose("theme", isDark() ? "light" : "dark");
  return [
    button(".quiet.language", name, translate, { lang: other }),
    button(".quiet", icon("theme"), shade, { "aria-label": t("nav.theme"), title: t("nav.theme") }),
  ];
}

export const brand = (tag) => h(`${tag}.brand`, h("img", { src: "icon.svg", alt: "" }), "Agent-Reach");

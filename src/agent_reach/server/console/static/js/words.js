import { forBrowser } from "./preferences.js";
import en from "./words/en.js";
import zh from "./words/zh.js";

const HAN = /\p{Script=Han}/u;

export const isChinese = () => (forBrowser.get("language") ?? navigator.language).startsWith("zh");
export const locale = () => (isChinese() ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en");
export const isInLanguage = (text) => HAN.test(text) === isChinese();

/** `t("status.done")`. A name that has no words, such as a newer server's status, is shown as it is. */
export function t(path, values = {}) {
  const names = path.split(".");
  const found = names.reduce((words, name) => words?.[name], isChinese() ? zh : en);
  return typeof found === "string" ? found.replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "") : names.at(-1);
}

/** Of a description written as "订单号 / order number", the reader's half. */
export function half(text) {
  const halves = (text ?? "").split(" / ");
  const isBilingual = halves.length === 2 && HAN.test(halves[0]) !== HAN.test(halves[1]);
  return isBilingual ? halves.find(isInLanguage) : text;
}

// A record's page as a picture, with a result's region outlined. Any page can be turned to.

import { address, checkPath } from "../api.js";
import { fill, h } from "../dom.js";
import { button, failure, loading } from "../widgets.js";
import { t } from "../words.js";

const PIXELS_A_POINT = 150 / 72;

export function sheet(check, { evidence_page: evidence, region }) {
  const { total } = check.pages;
  const [frame, whole] = [h("div.frame", { tabindex: 0, role: "group", "aria-label": check.record_name }), h("a.fine", { target: "_blank" }, t("sheet.whole"))];
  const number = h("input", { type: "number", min: 1, max: total, "aria-label": t("sheet.page"), onchange: () => turn(Math.round(number.valueAsNumber) || page) });
  const turner = (name, sign, step) => button(".small", sign, () => turn(page + step), { "aria-label": t(name), title: t(name) });
  const [back, on] = [turner("sheet.previous", "‹", -1), turner("sheet.next", "›", 1)];
  const home = button(".quiet.small", t("sheet.evidence"), () => turn(evidence));
  let [page, picture] = [0, null];

  function turn(wanted) {
    page = Math.min(Math.max(wanted, 1), total);
    [number.value, back.disabled, on.disabled, home.hidden] = [page, page === 1, page === total, !evidence || page === evidence];
    whole.href = address(checkPath(check.check_id, `/pages/${page}`));
    const wait = loading();
    const onload = ({ target }) => {
      if (target !== picture) return;
      wait.remove();
      if (!region || page !== evidence) return;
      const mark = outline(region, picture);
      picture.after(mark);
      frame.scrollLeft = mark.offsetLeft - Math.max(12, (frame.clientWidth - mark.offsetWidth) / 2);
      frame.scrollTop = mark.offsetTop - Math.max(24, (frame.clientHeight - mark.offsetHeight) / 2);
    };
    const onerror = ({ target }) => target === picture && fill(frame, failure({ message: t("sheet.broken") }, () => turn(page)));
    picture = h("img", { loading: "lazy", alt: t("checks.page", { page }), src: whole.href, onload, onerror });
    fill(frame, wait, h("div.paper", picture));
  }

  turn(evidence ?? check.pages.unreadable[0] ?? 1);
  return h("div.sheet", h("div.row", back, number, h("span.muted", `/ ${total}`), on, home, whole), frame);
}

function outline({ left, top, right, bottom }, { naturalWidth: width, naturalHeight: height }) {
  const mark = h("span.region");
  const share = (points, pixels) => `${(100 * points * PIXELS_A_POINT) / pixels}%`;
  Object.assign(mark.style, { left: share(left, width), top: share(top, height), width: share(right - left, width), height: share(bottom - top, height) });
  return mark;
}

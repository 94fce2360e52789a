// What the browser remembers. Where storage is forbidden, it lasts as long as the page.

function kept(storage) {
  const values = new Map();
  return {
    get(name) {
      try {
        return values.get(name) ?? window[storage].getItem(`reach.${name}`);
      } catch {
        return null;
      }
    },
    set(name, value) {
      values.set(name, value);
      try {
        window[storage].setItem(`reach.${name}`, value);
      } catch {
        // `values` has it.
      }
    },
  };
}

export const forBrowser = kept("localStorage");
export const forTab = kept("sessionStorage");

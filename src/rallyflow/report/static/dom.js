// Making elements. Text is always set as text, so that no name can become markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function button(text, onclick, title = "") {
  return element("button", { type: "button", onclick, title, ariaLabel: title || null }, text);
}

/** A canvas's cleared context, sharp on any screen, that draws in CSS pixels. */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Buttons that turn the pages of a long list. `render` is given the first index of a page, and the next page's. */
export class Pager {
  constructor(size, render) {
    Object.assign(this, { size, render, count: 0, page: 0 });
    const turn = (text, title, page) => button(text, () => this.show(page()), title);
    this.label = element("span");
    this.back = [turn("«", "First page", () => 0), turn("‹", "Previous page", () => this.page - 1)];
    this.on = [turn("›", "Next page", () => this.page + 1), turn("»", "Last page", () => Infinity)];
    this.element = element("div", { className: "pager" }, ...this.back, this.label, ...this.on);
  }

  show(page = this.page) {
    const last = Math.max(Math.ceil(this.count / this.size) - 1, 0);
    this.page = Math.min(Math.max(page, 0), last);
    const [first, stop] = [this.page * this.size, Math.min((this.page + 1) * this.size, this.count)];
    this.element.hidden = last === 0;
    this.label.textContent = `${first + 1}–${stop} of ${this.count}`;
    for (const each of this.back) each.ariaDisabled = this.page === 0;
    for (const each of this.on) each.ariaDisabled = this.page === last;
    // A shorter page leaves the buttons where they are, so that a second click finds them.
    const list = this.element.previousElementSibling;
    if (list) list.style.minHeight = last ? `${list.offsetHeight}px` : "";
    this.render(first, stop);
  }

  /** Turn a paged list to the page that holds the item at an index. */
  reveal(index) {
    this.show(Math.floor(index / this.size));
  }
}

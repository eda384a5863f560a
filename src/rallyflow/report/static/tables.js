// Long lists get pages, and a table that is too wide for the screen gets a block for each row.

import { Pager } from "dom";

export function paginate(list) {
  const items = [...list.children];
  let shown = [];
  const pager = new Pager(Number(list.dataset.paged), (first, stop) => {
    for (const item of shown) item.classList.remove("shown");
    for (const item of (shown = items.slice(first, stop))) item.classList.add("shown");
  });
  pager.count = items.length;
  pager.show();
  (list.closest(".scroll") ?? list).after(pager.element);
}

export function stackWhereNarrow(table) {
  let width = null;
  new ResizeObserver(() => {
    const box = table.parentElement;
    if (box.clientWidth !== width) table.classList.remove("stacked");
    width = box.clientWidth;
    if (box.scrollWidth > width + 1) requestAnimationFrame(() => stack(table));
  }).observe(table);
}

function stack(table) {
  const [header, ...rows] = table.rows;
  const headings = [...header.cells].map((cell) => cell.textContent.trim());
  header.classList.add("header");
  for (const row of rows) for (const cell of row.cells) cell.dataset.heading = headings[cell.cellIndex] ?? "";
  table.classList.add("stacked");
}

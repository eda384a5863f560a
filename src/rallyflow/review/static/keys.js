// A key presses the visible button that names it, so that whatever the keyboard does is also on the screen.
// Only a button with the class `repeats` takes a held key or a double click as more than one press.

const DOUBLE_CLICK_MS = 500;
const CONTROLS = "button, a";

export const control = (name) => document.querySelector(`button[name="${name}"]`);

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  // Shift is how some keyboards type a digit or a sign, and is then no part of the name.
  const isShifted = shiftKey && /^[A-Z]/.test(name);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${isShifted ? "Shift+" : ""}${name}`;
}

/** Let keys press buttons. `first` is given each press before they are, and returns whether it has dealt with it. */
export function connectKeys(first) {
  const buttons = [...document.querySelectorAll("button[data-keys]")];
  const isSingle = (target) => target.closest("button[data-keys]:not(.repeats)");
  // What was clicked must not take the focus, or Enter and Space would press it again.
  addEventListener("mousedown", (press) => {
    if (!press.target.closest(CONTROLS) || press.target.closest("dialog")) return;
    press.preventDefault();
    document.activeElement?.blur();
  });
  for (const type of ["click", "contextmenu"]) addEventListener(type, ({ target, detail }) => (detail || type !== "click") && target.closest(CONTROLS)?.blur());

  let clickedAt = -Infinity;
  const dropSecondClick = (click) => {
    if (click.detail > 1 && click.timeStamp - clickedAt < DOUBLE_CLICK_MS && isSingle(click.target)) click.stopPropagation();
    else clickedAt = click.timeStamp;
  };
  addEventListener("click", dropSecondClick, { capture: true });

  addEventListener("keydown", (press) => {
    const name = nameOf(press);
    if (press.altKey || document.querySelector("dialog[open]")) return;
    if (["Enter", "Space"].includes(name) && press.target.closest(CONTROLS)) return press.repeat && isSingle(press.target) && press.preventDefault();
    if (first(press)) return press.preventDefault();
    const button = buttons.find((each) => each.dataset.keys.split(" ").includes(name) && each.checkVisibility());
    if (button) press.preventDefault();
    if (button && !(press.repeat && isSingle(button))) button.click();
  });
}

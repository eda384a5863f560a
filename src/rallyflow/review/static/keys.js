// A key presses the visible button that names it, so that whatever the keyboard does is also on the screen.

function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  // Shift is how some keyboards type a digit or a sign, and is then no part of the name.
  const isShifted = shiftKey && /^[A-Z]/.test(name);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${isShifted ? "Shift+" : ""}${name}`;
}

/** `first` is given each press before the buttons are, and returns whether it has dealt with it. */
export function connectKeys(first) {
  const buttons = [...document.querySelectorAll("button[data-keys]")];
  // A button that was clicked must not keep the focus, or Enter and Space would press it again.
  addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
  addEventListener("mousedown", (press) => press.target.closest("button") && press.preventDefault());
  addEventListener("keydown", (press) => {
    const name = nameOf(press);
    if (press.altKey || (["Enter", "Space"].includes(name) && press.target.closest("button, a"))) return;
    const button = buttons.find((each) => each.dataset.keys.split(" ").includes(name) && each.checkVisibility());
    if (first(press) || (button && (button.click(), true))) press.preventDefault();
  });
}

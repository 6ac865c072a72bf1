// Keyboard shortcuts that do not interfere with an input method editor (IME).

const TEXT_CONTROLS = "input[type=text], input[type=search], textarea, select";
const ACTIVATABLE_CONTROLS = "a, button, input, summary";

// The direction of each arrow key.
export const HORIZONTAL_STEPS = { ArrowLeft: -1, ArrowRight: 1 };
export const VERTICAL_STEPS = { ArrowUp: -1, ArrowDown: 1 };

function getKeyName(event) {
  if (/^[a-z]$/i.test(event.key)) return event.key.toUpperCase();
  if (event.key === "/") return "Slash";
  // An active IME may replace `event.key`, but `event.code` still identifies the physical key.
  return event.code.replace(/^(Key|Digit|Numpad)/, "");
}

// Returns a name such as "S", "Undo" or "ShiftEnter", or null if a form control or the browser handles the key.
export function getShortcutName(event) {
  if (event.isComposing || event.altKey || event.target.closest?.(TEXT_CONTROLS)) return null;
  const name = getKeyName(event);
  if (event.ctrlKey || event.metaKey) return name === "Z" && !event.shiftKey ? "Undo" : null;
  if ((name === "Enter" || name === "Space") && event.target.closest?.(ACTIVATABLE_CONTROLS)) return null;
  // Auto-repeat would answer questions before the user has seen them.
  if (event.repeat && !name.startsWith("Arrow")) return null;
  return event.shiftKey && /^(Arrow|Enter|Space)/.test(name) ? `Shift${name}` : name;
}

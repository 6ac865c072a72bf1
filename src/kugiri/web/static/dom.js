// Element constructors. Strings are inserted as text nodes, so none is ever parsed as HTML.

const FIRST_HUE_DEGREES = 215;
const GOLDEN_ANGLE_DEGREES = 137.5;
const hueByLabel = new Map();

function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name === "style") {
      for (const [property, propertyValue] of Object.entries(value)) element.style.setProperty(property, propertyValue);
    } else if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (name === "class") {
      element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    } else {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  setChildren(element, children);
  return element;
}

// Nested arrays are flattened; false, null and undefined are skipped.
export function setChildren(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) fragment.append(child);
  }
  element.replaceChildren(fragment);
}

// Creates an HTML element, with the signature of hyperscript. `class` may be an array, whose falsy items are skipped.
export function h(tag, attributes = {}, ...children) {
  return initializeElement(document.createElement(tag), attributes, children);
}

export function createSvgElement(tag, attributes = {}, ...children) {
  return initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const renderKey = (name) => h("kbd", {}, name);

// A mouse click does not leave the focus on the button, so Enter and Space remain available as page shortcuts.
export function renderButton(label, action, { key, ...attributes } = {}) {
  function onclick(event) {
    if (event.detail) event.currentTarget.blur();
    action();
  }
  return h("button", { type: "button", onclick, ...attributes }, label, key && renderKey(key));
}

// Each new label advances the hue by the golden angle, which keeps the first few hues far apart.
export function getLabelHue(label) {
  if (!hueByLabel.has(label)) {
    hueByLabel.set(label, Math.round(FIRST_HUE_DEGREES + GOLDEN_ANGLE_DEGREES * hueByLabel.size) % 360);
  }
  return hueByLabel.get(label);
}

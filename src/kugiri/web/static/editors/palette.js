// Label buttons, each with a shortcut key. Space cycles through the labels, including those that have no key.

import { getLabelHue, h, renderButton } from "../dom.js";
import { t } from "../i18n.js";

const LABEL_KEYS = "123456789QWERTYIOPFGHJKLCVBNM";
const NO_LABEL_KEY = "0";
const CYCLE_STEPS = { Space: 1, ShiftSpace: -1 };

export class LabelPalette {
  // An entity palette has colored buttons and a "none" button, which calls `onSelect(null)`.
  constructor(labels, onSelect, { isEntityPalette = false, getDescription = () => null } = {}) {
    this.labels = [...labels];
    this.onSelect = onSelect;
    this.isEntityPalette = isEntityPalette;
    this.getDescription = getDescription;
  }

  // Returns the label that `key` selects, null for "none", or undefined if it selects nothing.
  #findLabel(key, currentLabel) {
    const step = CYCLE_STEPS[key];
    if (step) {
      const cycle = this.isEntityPalette ? [null, ...this.labels] : this.labels;
      return cycle.at((cycle.indexOf(currentLabel) + step) % cycle.length);
    }
    if (key === NO_LABEL_KEY && this.isEntityPalette) return null;
    return key.length === 1 ? this.labels[LABEL_KEYS.indexOf(key)] : undefined;
  }

  handleKey(key, currentLabel) {
    const label = this.#findLabel(key, currentLabel);
    if (label === undefined) return false;
    this.onSelect(label);
    return true;
  }

  render(currentLabel, rerender) {
    const renderLabelButton = (label, key) => {
      const selectLabel = () => {
        this.onSelect(label);
        rerender();
      };
      const style = label && this.isEntityPalette ? { "--hue": getLabelHue(label) } : null;
      const description = label && this.getDescription(label);
      const attributes = {
        key,
        class: ["label-button", style && "colored"],
        style,
        "aria-pressed": String(label === currentLabel),
        tabindex: -1,
      };
      return renderButton([label ?? t("none"), description && h("small", {}, description)], selectLabel, attributes);
    };
    const buttons = this.labels.map((label, index) => renderLabelButton(label, LABEL_KEYS[index]));
    return h("div", { class: "palette" }, this.isEntityPalette && renderLabelButton(null, NO_LABEL_KEY), buttons);
  }
}

// Controls that the annotation page and the sentence editor share.

import { postJson } from "../api.js";
import { h, renderButton, renderKey } from "../dom.js";
import { LAYERS } from "../editors/editor.js";
import { t } from "../i18n.js";

export function renderLayerTabs(currentLayer, selectLayer, answerCounts) {
  const tabs = LAYERS.map((layer) => {
    const label = [t(layer), answerCounts && h("small", {}, String(answerCounts[layer]))];
    return renderButton(label, () => selectLayer(layer), {
      "aria-pressed": String(layer === currentLayer),
      "data-layer": layer,
    });
  });
  return h("div", { class: "tabs" }, tabs, h("span", { class: "shortcut-keys" }, renderKey(","), renderKey(".")));
}

// `step` is -1 or 1. The list of layers wraps around.
export const getAdjacentLayer = (layer, step) => LAYERS.at((LAYERS.indexOf(layer) + step) % LAYERS.length);

// Calls `onLabelAdded(name, allLabels)` after the server has stored a new entity label.
export function renderLabelForm(onLabelAdded) {
  const input = h("input", {
    type: "text",
    id: "new-label",
    maxlength: 40,
    placeholder: t("newLabel"),
    "aria-label": t("newLabel"),
  });
  async function onsubmit(event) {
    event.preventDefault();
    const name = input.value.trim();
    if (name) {
      const { labels } = await postJson("project/labels", { name });
      onLabelAdded(name, labels);
    }
    input.value = "";
    input.blur();
  }
  function onkeydown(event) {
    if (event.key === "Escape" && !event.isComposing) input.blur();
  }
  return h("form", { class: "label-form", onsubmit, onkeydown }, input, h("button", {}, t("add")), renderKey("Z"));
}

// Runs one task at a time, and drops any that is started meanwhile, since it would act on stale state.
// `element` has aria-busy while a task runs.
export class ExclusiveRunner {
  isBusy = false;

  constructor(element) {
    this.element = element;
  }

  async run(task) {
    if (this.isBusy) return;
    this.#setBusy(true);
    try {
      await task();
    } finally {
      this.#setBusy(false);
    }
  }

  #setBusy(isBusy) {
    this.isBusy = isBusy;
    this.element.ariaBusy = isBusy;
  }
}

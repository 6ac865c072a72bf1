// The card with a model selector and a text area, at the top of the analysis, proofreading and recipe pages.

import { h } from "../dom.js";
import { language, t } from "../i18n.js";

// Prefers `savedModel`, then a custom model (one that has no sample text), then the interface language's model.
export function selectInitialModel(modelNames, savedModel, sampleTexts) {
  const customModels = modelNames.filter((name) => !sampleTexts[name]);
  return [savedModel, ...customModels, language].find((name) => modelNames.includes(name));
}

// `onChange` is called when the model changes, and `debounceMs` after the last edit outside an IME composition.
// `onInput` is called at once on every edit. A sample text is replaced when the model changes; the user's text is not.
export function createTextInput({
  title,
  placeholder,
  rows,
  modelNames,
  initialModel,
  sampleTexts,
  debounceMs,
  onChange,
  onInput,
}) {
  const options = modelNames.map((name) => h("option", { value: name, selected: name === initialModel }, name));
  const modelSelect = h("select", { id: "model" }, options);
  const textArea = h("textarea", { id: "text", rows, placeholder, "aria-label": placeholder });
  let debounceTimer;

  function handleInput(event) {
    clearTimeout(debounceTimer);
    onInput?.();
    if (!event.isComposing) debounceTimer = setTimeout(onChange, debounceMs);
  }
  textArea.addEventListener("input", handleInput);
  textArea.addEventListener("compositionend", handleInput);
  modelSelect.addEventListener("change", () => {
    const isUserText = textArea.value !== "" && !Object.values(sampleTexts).includes(textArea.value);
    if (!isUserText) textArea.value = sampleTexts[modelSelect.value] ?? textArea.value;
    onChange();
  });

  const toolbar = h("div", { class: "toolbar" }, h("h1", {}, title), h("label", {}, t("model"), modelSelect));
  return { card: h("section", { class: "card" }, toolbar, textArea), modelSelect, textArea };
}

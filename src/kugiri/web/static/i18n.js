// The interface language and its translations.

import en from "./strings/en.js";
import ja from "./strings/ja.js";
import zh from "./strings/zh.js";

export const TRANSLATIONS = { en, ja, zh };

const preferredLanguages = [
  localStorage.getItem("language"),
  ...navigator.languages.map((tag) => tag.split("-")[0]),
  "en",
];
export let language = preferredLanguages.find((code) => Object.hasOwn(TRANSLATIONS, code));

export function setLanguage(code) {
  language = code;
  localStorage.setItem("language", code);
}

export function formatNumber(value, fractionDigits = 0) {
  return value.toLocaleString(language, {
    minimumFractionDigits: fractionDigits,
    maximumFractionDigits: fractionDigits,
  });
}

// Translates `key`, and replaces each `{name}` placeholder with `values[name]`.
export function t(key, values = {}) {
  const formatPlaceholder = (_, name) => (typeof values[name] === "number" ? formatNumber(values[name]) : values[name]);
  return TRANSLATIONS[language][key].replace(/\{(\w+)\}/g, formatPlaceholder);
}

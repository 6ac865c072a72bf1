// The analysis page: the tokens, entities, dependency trees and predicates of a text.

import { postJson } from "../api.js";
import { createTextInput } from "../components/text_input.js";
import { ROOT, renderDependencyTree } from "../dependency_tree.js";
import { getLabelHue, h, setChildren } from "../dom.js";
import { t } from "../i18n.js";

const SAMPLE_TEXTS = {
  zh: "科学家在北京的图书馆研究生命的起源。",
  ja: "太郎は昨日、京都の古書店で珍しい本を買った。",
  en: "The committee approved the plan on Monday.",
};
const DEBOUNCE_MS = 200;
const HIRAGANA_TO_KATAKANA_OFFSET = 0x60;

function toKatakana(text) {
  return text.replace(/[ぁ-ゖ]/g, (char) => String.fromCharCode(char.charCodeAt(0) + HIRAGANA_TO_KATAKANA_OFFSET));
}

// The `lang` attribute selects the font.
function detectLanguage(text) {
  if (/[ぁ-ヶ]/.test(text)) return "ja";
  return /\p{Script=Han}/u.test(text) ? "zh" : "en";
}

function renderToken(token) {
  const entityLabel = token.entity?.slice(2);
  const showsReading = Boolean(token.reading) && toKatakana(token.reading) !== toKatakana(token.text);
  const attributes = {
    class: ["word", entityLabel && "entity"],
    style: entityLabel ? { "--hue": getLabelHue(entityLabel) } : null,
    title: [token.lemma, token.tag].filter(Boolean).join(" · "),
  };
  return h(
    "span",
    attributes,
    h("small", { class: "reading" }, showsReading && token.reading),
    token.text,
    h("small", {}, token.pos ?? token.tag),
    h("small", { class: "label" }, token.entity?.startsWith("B") && entityLabel),
  );
}

function renderPredicate(predicate) {
  const argumentSpans = predicate.arguments.map(({ role, text }) => h("span", {}, h("small", {}, role), text));
  return h("li", {}, h("b", {}, predicate.text), argumentSpans);
}

function renderSentence(doc, sentence, tokenStart, tokenEnd) {
  const tokens = doc.tokens.slice(tokenStart, tokenEnd);
  const heads = tokens.map(({ head }) => (head == null || head === ROOT ? head : head - tokenStart));
  const relations = tokens.map((token) => token.dep);
  const predicates = (doc.predicates ?? []).filter(
    (predicate) => tokenStart <= predicate.token && predicate.token < tokenEnd && predicate.arguments.length,
  );
  return h(
    "section",
    { class: "card analysis", lang: detectLanguage(sentence.text) },
    h("h2", {}, sentence.text),
    renderDependencyTree(tokens.map(renderToken), heads, relations),
    h("ul", { class: "predicates" }, predicates.map(renderPredicate)),
  );
}

function renderDoc(doc) {
  let tokenEnd = 0;
  return doc.sentences.map((sentence) => {
    const tokenStart = tokenEnd;
    while (doc.tokens[tokenEnd]?.start < sentence.end) tokenEnd++;
    return renderSentence(doc, sentence, tokenStart, tokenEnd);
  });
}

export default async function renderAnalyzePage(main, { serverInfo }) {
  const modelNames = serverInfo.models;
  const initialModel = modelNames.find((name) => name === sessionStorage.getItem("model")) ?? modelNames[0];
  const { card, modelSelect, textArea } = createTextInput({
    title: t("analyzeTitle"),
    placeholder: t("paste"),
    rows: 3,
    modelNames,
    initialModel,
    sampleTexts: SAMPLE_TEXTS,
    debounceMs: DEBOUNCE_MS,
    onChange: analyzeText,
  });
  const results = h("div", { id: "results" });
  let latestRequestId = 0;

  async function analyzeText() {
    const requestId = ++latestRequestId;
    sessionStorage.setItem("model", modelSelect.value);
    sessionStorage.setItem("text", textArea.value);
    const doc = await postJson("analyze", { model: modelSelect.value, text: textArea.value });
    if (requestId === latestRequestId) setChildren(results, renderDoc(doc));
  }

  textArea.value = sessionStorage.getItem("text") || (SAMPLE_TEXTS[initialModel] ?? "");
  setChildren(main, card, results);
  textArea.focus();
  await analyzeText();
}

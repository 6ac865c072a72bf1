// The proofreading page: the findings and the edit risk of each sentence, in text order or sorted by risk.

import { postJson } from "../api.js";
import { createTextInput, selectInitialModel } from "../components/text_input.js";
import { h, renderButton, setChildren } from "../dom.js";
import { t } from "../i18n.js";
import { sliceText, sortUnique } from "../util.js";

const SAMPLE_TEXTS = {
  ja: "# 星屑珈琲の歩み\n\n店主は3人姉妹の末っ子として生まれた。平成4年（1993年）に京都で最初の店を開いた。焙煎機は今も当時のものが使われいる。\n\n2024年4月1日（火）には2号店がが開業した。注文はサーバーに集められ、サーバが在庫を管理する。",
  zh: "# 星屑咖啡小史\n\n店主是三姐妹中最小的一个。她于1992年在杭州开了第一家店。这台烘焙机一直使用到现在，客人都很喜欢它的的味道。\n\n第二家店在2024年4月1日（星期二）开业。会员账号可以积分，帐号有效期到2025年2月30日。",
};
const DEBOUNCE_MS = 400;

// Sentences with findings come first, and then those with a higher risk.
const compareByRisk = (a, b) => Math.sign(b.findings.length) - Math.sign(a.findings.length) || b.risk - a.risk;

// Splits a sentence at the edges of its highlights and findings, which may overlap.
function renderHighlightedText({ start, end, highlights, findings }, chars) {
  const spanOffsets = [...highlights, ...findings].flatMap((span) => [span.start, span.end]);
  const offsets = sortUnique([start, end, ...spanOffsets]);
  return offsets.slice(1).map((segmentEnd, index) => {
    const segmentStart = offsets[index];
    const coversSegment = (span) => span.start <= segmentStart && segmentStart < span.end;
    const classes = [highlights.some(coversSegment) && "phrase", findings.some(coversSegment) && "finding"];
    return h("span", { class: classes }, sliceText(chars, segmentStart, segmentEnd));
  });
}

export default async function renderProofreadPage(main, { serverInfo }) {
  const savedState = JSON.parse(sessionStorage.getItem("proofread") ?? "{}");
  const results = h("section", { class: "card", hidden: true });
  const { card, modelSelect, textArea } = createTextInput({
    title: t("proofreadTitle"),
    placeholder: t("pasteDocument"),
    rows: 7,
    modelNames: serverInfo.proofreading_models,
    initialModel: selectInitialModel(serverInfo.proofreading_models, savedState.model, SAMPLE_TEXTS),
    sampleTexts: SAMPLE_TEXTS,
    debounceMs: DEBOUNCE_MS,
    onChange: checkText,
    onInput() {
      results.inert = true; // the offsets of the results refer to the previous text
    },
  });
  let response;
  let chars; // the code points of the text that `response` describes
  let isSortedByRisk = savedState.isSortedByRisk ?? false;
  let latestRequestId = 0;

  function saveState() {
    sessionStorage.setItem(
      "proofread",
      JSON.stringify({ model: modelSelect.value, text: textArea.value, isSortedByRisk }),
    );
  }

  async function checkText() {
    const requestId = ++latestRequestId;
    const text = textArea.value;
    saveState();
    results.inert = true;
    const newResponse = text.trim() ? await postJson("proofread", { model: modelSelect.value, text }) : null;
    if (requestId !== latestRequestId) return;
    response = newResponse;
    chars = [...text];
    results.hidden = !response;
    results.inert = false;
    if (response) renderResults();
  }

  // `start` and `end` count code points, whereas a text area counts UTF-16 code units.
  function selectSpan({ start, end }) {
    textArea.focus();
    textArea.setSelectionRange(sliceText(chars, 0, start).length, sliceText(chars, 0, end).length);
  }

  // execCommand adds the edit to the browser's undo history.
  function applySuggestion(finding) {
    selectSpan(finding);
    document.execCommand("insertText", false, finding.suggestion);
  }

  function renderFinding(finding) {
    const applyButton = finding.suggestion != null && renderButton(t("useSuggestion"), () => applySuggestion(finding));
    return h("p", { class: "message" }, finding.message, applyButton);
  }

  function renderSentence(sentence) {
    const level = h("span", { class: "level", "data-level": sentence.level }, t(`level${sentence.level}`));
    const lineLink = renderButton(t("line", { n: sentence.line }), () => selectSpan(sentence), { class: "line-link" });
    const risk = h("span", { class: "note", title: t("riskHelp") }, t("risk", { n: Math.round(100 * sentence.risk) }));
    const text = h("p", { class: "prose" }, renderHighlightedText(sentence, chars));
    return h(
      "li",
      {},
      h("div", {}, level, h("div", {}, lineLink, risk)),
      h("div", { lang: response.language }, text, sentence.findings.map(renderFinding)),
    );
  }

  function renderSortButton(labelKey, sortsByRisk) {
    function changeOrder() {
      isSortedByRisk = sortsByRisk;
      saveState();
      renderResults();
    }
    return renderButton(t(labelKey), changeOrder, {
      id: labelKey,
      "aria-pressed": String(isSortedByRisk === sortsByRisk),
    });
  }

  function renderResults() {
    const { sentences, strength: metrics } = response;
    const findingCount = sentences.flatMap((sentence) => sentence.findings).length;
    const summary = t("reviewCounts", { n: sentences.length, findings: findingCount });
    const sortButtons = h(
      "div",
      { class: "sort-buttons" },
      renderSortButton("inOrder", false),
      renderSortButton("byRisk", true),
    );
    const recallNote = metrics && ` ${t("heldOutRecall", { n: Math.round(100 * metrics.top_fifth) })}`;
    const orderedSentences = isSortedByRisk ? sentences.toSorted(compareByRisk) : sentences;
    setChildren(
      results,
      h("div", { class: "toolbar" }, h("h2", {}, summary), sortButtons),
      h("p", { class: "note" }, t("levelDisclaimer"), recallNote),
      h("ol", {}, orderedSentences.map(renderSentence)),
    );
  }

  textArea.value = savedState.text ?? SAMPLE_TEXTS[modelSelect.value] ?? "";
  setChildren(main, card, results);
  await checkText();
}

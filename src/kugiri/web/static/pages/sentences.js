// The sentences page: searches the project's text, and opens any sentence in the sentence editor.

import { getJson, postJson } from "../api.js";
import { createSentenceEditor } from "../components/sentence_editor.js";
import { createStatusPanel } from "../components/status_panel.js";
import { h, renderButton, setChildren } from "../dom.js";
import { LAYERS } from "../editors/editor.js";
import { t } from "../i18n.js";
import { VERTICAL_STEPS } from "../shortcuts.js";
import { clamp, range } from "../util.js";

// Returns the offsets of the characters that lie in an occurrence of `queryChars`.
function findMatchedOffsets(chars, queryChars) {
  const matchesAt = (start) => queryChars.every((char, index) => chars[start + index] === char);
  const starts = range(0, chars.length).filter(matchesAt);
  return new Set(starts.flatMap((start) => range(start, start + queryChars.length)));
}

function renderSnippet({ text, gaps }, query) {
  const chars = [...text];
  const matchedOffsets = findMatchedOffsets(chars, [...query]);
  const words = [];
  chars.forEach((char, offset) => {
    if (gaps[offset] === "|") words.push([]);
    words.at(-1).push(matchedOffsets.has(offset) ? h("mark", {}, char) : char);
  });
  return words.map((word) => h("span", {}, word));
}

function renderAddTextForm(onTextAdded) {
  const textArea = h("textarea", { rows: 4, id: "new-text", "aria-label": t("addText") });
  const statusMessage = h("span", { class: "note", role: "status" });
  async function onsubmit(event) {
    event.preventDefault();
    const { added } = await postJson("project/text", { text: textArea.value });
    setChildren(statusMessage, t("added", { n: added }));
    textArea.value = "";
    onTextAdded();
  }
  const form = h("form", { onsubmit }, textArea, h("button", {}, t("add")), statusMessage);
  return h("details", { class: "card" }, h("summary", {}, t("addText")), form);
}

export default async function renderSentencesPage(main, { serverInfo, navigate, signal, searchParams }) {
  const searchInput = h("input", {
    type: "search",
    id: "search",
    value: searchParams.get("q"),
    maxlength: 200,
    placeholder: t("search"),
    "aria-label": t("search"),
  });
  const resultList = h("ol", { class: "results" });
  const pagination = h("footer");
  const isFilteredByUpdate = searchParams.has("changed");
  let layer = LAYERS.includes(searchParams.get("layer")) ? searchParams.get("layer") : LAYERS[0];
  let project;
  let sentences = [];
  let selectedIndex = 0;
  let latestRequestId = 0;

  const statusPanel = createStatusPanel(signal, (projectState) => {
    project = projectState;
  });
  const sentenceEditor = createSentenceEditor({
    serverInfo,
    signal,
    getProject: () => project,
    onChange: statusPanel.refresh,
    onClose(lastLayer) {
      layer = lastLayer;
      searchSentences();
    },
  });

  function renderResult(sentence, index) {
    const attributes = {
      class: index === selectedIndex && "cursor",
      lang: project.language,
      onclick: () => openResult(index),
    };
    return h(
      "li",
      attributes,
      renderSnippet(sentence, searchInput.value),
      sentence.held_out && h("small", {}, t("heldOut")),
    );
  }

  function selectResult(index) {
    selectedIndex = clamp(index, 0, Math.max(sentences.length - 1, 0));
    setChildren(
      resultList,
      sentences.length ? sentences.map(renderResult) : h("li", { class: "muted" }, t("noMatches")),
    );
  }

  function openResult(index) {
    selectResult(index);
    if (sentences[index]) sentenceEditor.openSentence(sentences[index].id, layer);
  }

  // With `append`, the next page of results is added to the list.
  async function searchSentences({ append = false } = {}) {
    const requestId = ++latestRequestId;
    const filter = { q: searchInput.value };
    if (isFilteredByUpdate) filter.changed = searchParams.get("changed");
    const page = await getJson("project/sentences", { ...filter, skip: append ? sentences.length : 0 });
    if (requestId !== latestRequestId || signal.aborted) return;
    history.replaceState(null, "", `/sentences?${new URLSearchParams({ ...filter, layer })}`);
    sentences = append ? [...sentences, ...page.sentences] : page.sentences;
    setChildren(pagination, page.more && renderButton(t("showMore"), () => searchSentences({ append: true })));
    selectResult(selectedIndex);
  }

  function moveSelection(step) {
    if (selectedIndex + step === sentences.length && pagination.firstChild) searchSentences({ append: true });
    selectResult(selectedIndex + step);
    resultList.querySelector(".cursor")?.scrollIntoView({ block: "nearest" });
  }

  function handleInput(event) {
    if (event.isComposing) return;
    selectedIndex = 0;
    searchSentences();
  }

  function onsubmit(event) {
    event.preventDefault();
    searchInput.blur();
  }

  searchInput.addEventListener("input", handleInput);
  searchInput.addEventListener("compositionend", handleInput);
  const helpText = isFilteredByUpdate ? h("a", { href: "/sentences" }, t("onlyChanged")) : t("searchHelp");
  const content = h(
    "div",
    {},
    h("form", { class: "search", onsubmit }, searchInput),
    sentenceEditor.element,
    h("section", { class: "card" }, h("p", { class: "muted" }, helpText), resultList, pagination),
    renderAddTextForm(searchSentences),
  );
  setChildren(main, content, statusPanel.element);
  await statusPanel.refresh();
  await searchSentences();
  if (searchParams.has("id")) {
    sentenceEditor.openSentence(searchParams.get("id"), layer, searchParams.has("undone") && t("undone"));
  } else if (!isFilteredByUpdate) {
    searchInput.focus();
    searchInput.select();
  }

  return (key) => {
    if (!sentenceEditor.element.hidden) return sentenceEditor.handleKey(key);
    if (key === "Slash") searchInput.select();
    else if (key === "Escape") navigate("/mark");
    else if (key === "Enter") openResult(selectedIndex);
    else if (VERTICAL_STEPS[key]) moveSelection(VERTICAL_STEPS[key]);
    else return false;
    return true;
  };
}

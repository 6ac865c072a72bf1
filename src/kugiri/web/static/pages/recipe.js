// The recipe page: the flow graph of a recipe, with an editor for its edges.

import { postJson, saveBlob } from "../api.js";
import { createTextInput, selectInitialModel } from "../components/text_input.js";
import { h, renderButton, setChildren } from "../dom.js";
import { t } from "../i18n.js";
import { sliceText } from "../util.js";

const SAMPLE_TEXTS = {
  ja: "卵とじ\n材料\n卵 2個\n玉ねぎ 1/2個\n三つ葉 少々\n作り方\n1. 玉ねぎを薄切りにする。\n2. 鍋でだし200mlを煮立て、(1)を加えて5分煮る。\n3. 卵を溶いて回し入れ、火を止める。",
  zh: "番茄炒蛋\n用料\n鸡蛋 3个\n番茄 2个\n做法\n1. 鸡蛋打散，番茄切块。\n2. 锅中倒油，倒入蛋液炒熟盛出。\n3. 放入番茄翻炒2分钟，加入鸡蛋和少许盐炒匀。",
  en: "Leek soup\nIngredients\n2 leeks\n25g butter\n500ml stock\nMethod\n1. Slice the leeks.\n2. Melt the butter in a large pan and fry the leeks until soft.\n3. Add the stock and simmer for 10-15 minutes.",
};
const DEBOUNCE_MS = 300;
const NO_NODE = -1;

const getEventNodeId = (event) => Number(event.target.closest("[data-node]")?.dataset.node ?? NO_NODE);

function renderRecipeText({ text, nodes }) {
  const chars = [...text];
  const segments = nodes.map((node, index) => [
    sliceText(chars, nodes[index - 1]?.end ?? 0, node.start),
    h(
      "span",
      { "data-node": node.id, "data-label": node.label, title: node.label, tabindex: 0, role: "button" },
      node.text,
    ),
  ]);
  return [segments, sliceText(chars, nodes.at(-1).end)];
}

function renderList(titleKey, items) {
  if (!items.length) return null;
  return [
    h("h2", {}, t(titleKey)),
    h(
      "ul",
      {},
      items.map((item) => h("li", {}, item)),
    ),
  ];
}

export default async function renderRecipePage(main, { serverInfo }) {
  const savedState = JSON.parse(sessionStorage.getItem("recipe") ?? "{}");
  // The corrected edges are keyed by model and text, so they are restored when an edit of the text is reverted.
  const correctionsByInput = savedState.corrections ?? {};
  const { card, modelSelect, textArea } = createTextInput({
    title: t("recipeTitle"),
    placeholder: t("pasteRecipe"),
    rows: 5,
    modelNames: serverInfo.recipe_models,
    initialModel: selectInitialModel(serverInfo.recipe_models, savedState.model, SAMPLE_TEXTS),
    sampleTexts: SAMPLE_TEXTS,
    debounceMs: DEBOUNCE_MS,
    onChange: resetAndParse,
  });
  const recipeText = h("p", { class: "recipe-text" });
  const edgePanel = h("div", { class: "edges" });
  const details = h("div");
  const graph = h("div", { class: "card graph" });
  const results = h(
    "div",
    { class: "results", hidden: true },
    h("section", { class: "card" }, recipeText, edgePanel, details),
    graph,
  );
  let response;
  let selectedNodeId = null;
  let pendingEdgeIndex = null; // the edge of the selected node whose target the next click sets
  let latestRequestId = 0;

  const getInputKey = () => `${modelSelect.value} ${textArea.value}`;
  const getCorrections = () => correctionsByInput[getInputKey()] ?? [];
  const getCorrectionsExcept = (nodeId) => getCorrections().filter((edge) => edge.source !== nodeId);
  const getSelectedEdges = () => response.recipe.edges.filter((edge) => edge.source === selectedNodeId);

  // Gives `className` to the elements of one node, in the text and in the graph, and removes it from all others.
  function setNodeClass(className, nodeId) {
    for (const element of results.querySelectorAll("[data-node]")) {
      element.classList.toggle(className, Number(element.dataset.node) === nodeId);
    }
  }

  async function parseRecipe(corrections = getCorrections()) {
    const requestId = ++latestRequestId;
    const inputKey = getInputKey();
    const request = { model: modelSelect.value, text: textArea.value, edges: corrections };
    const newResponse = request.text.trim() ? await postJson("recipe", request) : null;
    if (requestId !== latestRequestId) return;
    if (corrections.length) correctionsByInput[inputKey] = corrections;
    else delete correctionsByInput[inputKey];
    sessionStorage.setItem(
      "recipe",
      JSON.stringify({ model: modelSelect.value, text: textArea.value, corrections: correctionsByInput }),
    );
    response = newResponse;
    results.hidden = !response;
    if (response) renderResults();
  }

  function resetAndParse() {
    selectedNodeId = null;
    pendingEdgeIndex = null;
    results.hidden = true;
    return parseRecipe();
  }

  // Fixes the outgoing edges of the selected node. The model predicts the other edges again.
  const setSelectedEdges = (edges) => parseRecipe([...getCorrectionsExcept(selectedNodeId), ...edges]);

  function setPendingEdge(edgeIndex) {
    pendingEdgeIndex = edgeIndex;
    renderEdgePanel();
  }

  function renderEdge(edge, index, edges) {
    const onchange = (event) => setSelectedEdges(edges.with(index, { ...edge, label: event.target.value }));
    const options = [...new Set([...response.labels, edge.label])].map((label) =>
      h("option", { selected: label === edge.label }, label),
    );
    return h(
      "div",
      { class: "edge" },
      t("leadsTo"),
      h("b", {}, response.recipe.nodes[edge.target].text),
      h("select", { onchange }, options),
      renderButton(t("changeTarget"), () => setPendingEdge(index)),
      edges.length > 1 && renderButton(t("removeEdge"), () => setSelectedEdges(edges.toSpliced(index, 1))),
    );
  }

  function renderEdgePanel() {
    setNodeClass("selected", selectedNodeId);
    const node = response.recipe.nodes[selectedNodeId];
    if (!node) {
      setChildren(edgePanel, h("p", { class: "note" }, t("selectNode")));
      return;
    }
    const edges = getSelectedEdges();
    setChildren(
      edgePanel,
      h("h2", {}, `${node.text}/${node.label}`),
      edges.length ? edges.map(renderEdge) : h("p", {}, t("isDish")),
      pendingEdgeIndex === null
        ? renderButton(t("addEdge"), () => setPendingEdge(edges.length))
        : h("p", { class: "note" }, t("selectTarget")),
    );
  }

  function renderFooter() {
    const corrections = getCorrections();
    const undoCorrection = () => parseRecipe(getCorrectionsExcept(corrections.at(-1).source));
    const saveFile = (content, extension) =>
      saveBlob(new Blob([content]), `${response.recipe.title ?? "recipe"}.${extension}`);
    return h(
      "footer",
      {},
      corrections.length > 0 &&
        renderButton([t("undo"), h("small", {}, t("corrected", { n: corrections.length }))], undoCorrection),
      renderButton(t("saveGraph"), () => saveFile(JSON.stringify(response.recipe), "json")),
      renderButton(t("saveSvg"), () => saveFile(response.svg, "svg")),
    );
  }

  function renderResults() {
    const { recipe, svg, lines } = response;
    recipeText.lang = recipe.language ?? "";
    setChildren(recipeText, renderRecipeText(recipe));
    setChildren(graph, new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
    setChildren(details, renderList("parallel", lines), renderList("unused", recipe.unused), renderFooter());
    renderEdgePanel();
  }

  // Selects the node or, if an edge is pending, makes the node its target.
  function handleNodeClick(event) {
    const nodeId = getEventNodeId(event);
    if (nodeId === NO_NODE) return;
    const edgeIndex = pendingEdgeIndex;
    if (edgeIndex === null) selectedNodeId = nodeId;
    setPendingEdge(null);
    if (nodeId !== selectedNodeId) {
      const edges = getSelectedEdges();
      const label = edges[edgeIndex]?.label ?? response.labels[0];
      setSelectedEdges(edges.toSpliced(edgeIndex, 1, { source: selectedNodeId, target: nodeId, label }));
    }
  }

  results.addEventListener("pointerover", (event) => setNodeClass("highlighted", getEventNodeId(event)));
  results.addEventListener("click", handleNodeClick);
  recipeText.addEventListener("keydown", (event) => {
    if (event.key === "Enter") handleNodeClick(event);
  });
  textArea.value = savedState.text ?? SAMPLE_TEXTS[modelSelect.value] ?? "";
  setChildren(main, card, results);
  await parseRecipe();

  return (key) => {
    if (key !== "Escape" || pendingEdgeIndex === null) return false;
    setPendingEdge(null);
    return true;
  };
}

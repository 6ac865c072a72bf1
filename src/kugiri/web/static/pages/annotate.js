// The annotation page: one active learning question at a time.

import { undoLastAnswer } from "../answers.js";
import { generateId, getJson } from "../api.js";
import { ExclusiveRunner, getAdjacentLayer, renderLabelForm, renderLayerTabs } from "../components/controls.js";
import { createStatusPanel } from "../components/status_panel.js";
import { h, renderButton, setChildren } from "../dom.js";
import { Editor, LAYERS } from "../editors/editor.js";
import { t } from "../i18n.js";

// Each browser tab has an id, so that the server leases different questions to different tabs.
function getClientId() {
  const clientId = sessionStorage.getItem("clientId") ?? generateId();
  sessionStorage.setItem("clientId", clientId);
  return clientId;
}

function renderPrompt({ layer, text, count, suggestion }, language) {
  const title = h("h1", {}, h("span", { lang: language }, text), t(`prompt_${layer}`));
  const subtitle = suggestion ? t("reviewItemsLeft", { n: suggestion.left }) : t("occurrenceCount", { n: count });
  return h("div", { class: "prompt" }, title, h("p", {}, subtitle));
}

function renderSuggestion(suggestion, language) {
  const { file, line, own: currentCount, other: suggestedCount } = suggestion;
  const evidence = t("suggestionEvidence", { file, line, currentCount, suggestedCount });
  return h("p", { class: "suggestion" }, t("suggested"), h("b", { lang: language }, suggestion.suggested), evidence);
}

function renderEmptyQueueNotice() {
  const link = h("a", { href: "/sentences" }, t("addText"));
  return h("div", { class: "empty" }, h("h1", {}, t("noQuestions")), h("p", {}, t("otherLayer")), link);
}

export default async function renderAnnotatePage(main, { serverInfo, navigate, signal, searchParams }) {
  const clientId = getClientId();
  const tabs = h("div");
  const card = h("section", { class: "card question" });
  const runner = new ExclusiveRunner(card);
  let layer = [searchParams.get("layer"), sessionStorage.getItem("layer"), LAYERS[0]].find((name) =>
    LAYERS.includes(name),
  );
  let project;
  let question;
  let editor;
  let renderedTabState;

  const statusPanel = createStatusPanel(signal, (projectState) => {
    project = projectState;
    renderTabs();
  });

  function renderTabs() {
    const tabState = JSON.stringify([layer, project.answers]);
    if (tabState !== renderedTabState) setChildren(tabs, renderLayerTabs(layer, selectLayer, project.answers));
    renderedTabState = tabState;
  }

  function handleLabelAdded(name, labels) {
    project.labels = labels;
    editor.addLabel(name);
  }

  function showQuestion(newQuestion) {
    question = newQuestion;
    layer = question?.layer ?? layer;
    sessionStorage.setItem("layer", layer);
    if (!signal.aborted) history.replaceState(null, "", `/mark?layer=${layer}`);
    editor = question && new Editor(layer, question.sentences, question.spots, project);
    renderTabs();
    const undoButton = renderButton(t("undo"), undoAnswer, { key: "U" });
    if (!question) {
      setChildren(card, renderEmptyQueueNotice(), h("footer", {}, undoButton));
      return;
    }
    setChildren(
      card,
      renderPrompt(question, project.language),
      question.suggestion && renderSuggestion(question.suggestion, project.language),
      editor.element,
      layer === "entities" && renderLabelForm(handleLabelAdded),
      editor.hintList,
      h(
        "footer",
        {},
        undoButton,
        renderButton(t("skip"), skipQuestion, { key: "S" }),
        question.suggestion && renderButton(t("acceptSuggestion"), acceptSuggestion, { key: "A" }),
        renderButton(t("accept"), acceptAnnotation, { key: "Enter", class: "primary" }),
      ),
    );
    editor.render();
  }

  async function loadQuestion(newLayer) {
    const response = await getJson("project/question", { layer: newLayer, holder: clientId }).finally(() => {
      layer = newLayer;
    });
    showQuestion(response.question);
  }

  function selectLayer(newLayer) {
    return runner.run(() => loadQuestion(newLayer));
  }

  function submitMarks(marks) {
    return runner.run(async () => {
      await editor.submitAnswer(marks, question, serverInfo);
      await loadQuestion(layer);
      statusPanel.refresh();
    });
  }

  function acceptAnnotation() {
    const marks = editor?.getMarks();
    if (marks?.length) submitMarks(marks);
  }

  function acceptSuggestion() {
    if (question?.suggestion) submitMarks(question.suggestion.marks);
  }

  function skipQuestion() {
    if (editor) submitMarks([]);
  }

  function undoAnswer() {
    return runner.run(async () => {
      const undone = await undoLastAnswer(serverInfo);
      if (undone?.question) showQuestion(undone.question);
      else if (undone) navigate(`/sentences?id=${undone.sentence}&layer=${undone.layer}&undone`);
      statusPanel.refresh();
    });
  }

  setChildren(main, h("div", {}, tabs, card), statusPanel.element);
  await statusPanel.refresh();
  await selectLayer(layer);

  const commands = {
    Enter: acceptAnnotation,
    A: acceptSuggestion,
    S: skipQuestion,
    U: undoAnswer,
    Undo: undoAnswer,
    Comma: () => selectLayer(getAdjacentLayer(layer, -1)),
    Period: () => selectLayer(getAdjacentLayer(layer, 1)),
    Slash: () => navigate(`/sentences?${new URLSearchParams({ q: question?.text ?? "", layer })}`),
    Z: () => card.querySelector("#new-label")?.focus(),
  };
  return (key) => {
    // In the entity editor, A moves the start of the selection.
    const command = key === "A" && !question?.suggestion ? undefined : commands[key];
    if (!command) return runner.isBusy || editor?.handleKey(key);
    command();
    return true;
  };
}

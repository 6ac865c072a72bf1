// The card that corrects a whole sentence, one layer at a time.

import { undoLastAnswer } from "../answers.js";
import { getJson, postJson } from "../api.js";
import { h, renderButton, setChildren } from "../dom.js";
import { Editor } from "../editors/editor.js";
import { t } from "../i18n.js";
import { ExclusiveRunner, getAdjacentLayer, renderLabelForm, renderLayerTabs } from "./controls.js";

// `getProject()` returns the project's state. `onChange()` is called after each action, and `onClose(layer)` on closing.
export function createSentenceEditor({ serverInfo, signal, getProject, onChange, onClose }) {
  const element = h("section", { class: "card sentence-editor", hidden: true });
  const runner = new ExclusiveRunner(element);
  let sentence;
  let layer;
  let editor;

  function handleLabelAdded(name, labels) {
    getProject().labels = labels;
    editor.addLabel(name);
  }

  async function loadSentence(id, newLayer, statusMessage) {
    sentence = await getJson(`project/sentences/${id}`);
    layer = newLayer;
    editor = new Editor(layer, [sentence], null, getProject());
    const heldOutCheckbox = h("input", {
      type: "checkbox",
      id: "held-out",
      checked: sentence.held_out,
      onchange: toggleHeldOut,
    });
    setChildren(
      element,
      h(
        "div",
        { class: "toolbar" },
        renderLayerTabs(layer, selectLayer),
        h("label", { title: t("holdOutHelp") }, heldOutCheckbox, t("holdOut")),
      ),
      editor.element,
      layer === "entities" && renderLabelForm(handleLabelAdded),
      editor.hintList,
      h(
        "footer",
        {},
        renderButton(t("close"), closeEditor, { key: "Esc" }),
        renderButton(t("undo"), undoChanges, { key: "U" }),
        h("span", { class: "note", role: "status" }, statusMessage),
        renderButton(t("acceptSentence"), acceptSentence, { key: "Shift Enter" }),
        renderButton(t("save"), saveChanges, { key: "Enter", class: "primary" }),
      ),
    );
    element.hidden = false;
    editor.render();
    element.scrollIntoView({ block: "nearest" });
  }

  // Saves any pending changes, and then calls `action(statusMessage)`.
  function saveAndRun(action, wholeSentence = false) {
    return runner.run(async () => {
      const marks = element.hidden ? [] : editor.getMarks(wholeSentence);
      if (marks.length) await editor.submitAnswer(marks, null, serverInfo);
      await action(marks.length ? t("saved") : null);
      onChange();
    });
  }

  const saveChanges = () => saveAndRun((statusMessage) => loadSentence(sentence.id, layer, statusMessage));
  const acceptSentence = () => saveAndRun((statusMessage) => loadSentence(sentence.id, layer, statusMessage), true);
  const selectLayer = (newLayer) => saveAndRun((statusMessage) => loadSentence(sentence.id, newLayer, statusMessage));

  function closeEditor() {
    return saveAndRun(() => {
      element.hidden = true;
      onClose(layer);
    });
  }

  function toggleHeldOut(event) {
    return saveAndRun(async () => {
      await postJson(`project/sentences/${sentence.id}`, { held_out: event.target.checked });
      await loadSentence(sentence.id, layer);
    });
  }

  // Discards the pending changes if there are any, and otherwise undoes the last answer.
  function undoChanges() {
    return runner.run(async () => {
      const undone = editor.getMarks().length ? { sentence: sentence.id, layer } : await undoLastAnswer(serverInfo);
      if (undone) await loadSentence(undone.sentence ?? undone.question.spots[0].sentence, undone.layer, t("undone"));
      onChange();
    });
  }

  function saveBeforeUnload() {
    const marks = element.hidden ? [] : editor.getMarks();
    if (marks.length) editor.submitAnswer(marks, null, serverInfo, { keepalive: true });
  }
  addEventListener("pagehide", saveBeforeUnload, { signal });
  signal.addEventListener("abort", saveBeforeUnload);

  const commands = {
    Enter: saveChanges,
    ShiftEnter: acceptSentence,
    Escape: closeEditor,
    U: undoChanges,
    Undo: undoChanges,
    Comma: () => selectLayer(getAdjacentLayer(layer, -1)),
    Period: () => selectLayer(getAdjacentLayer(layer, 1)),
    Z: () => element.querySelector("#new-label")?.focus(),
  };
  return {
    element,
    // `initialLayer` applies only if the editor is closed.
    openSentence: (id, initialLayer, statusMessage) =>
      saveAndRun(() => loadSentence(id, element.hidden ? initialLayer : layer, statusMessage)),
    handleKey(key) {
      if (!commands[key]) return runner.isBusy || editor.handleKey(key);
      commands[key]();
      return true;
    },
  };
}

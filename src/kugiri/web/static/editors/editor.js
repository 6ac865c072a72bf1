// The container of a layer's editor. It adds the keyboard hints, measures the annotation time and submits the answer.
//
// A layer's editor is created by `(rowGroup, project, rerender)` and has:
//   hints                     [keys, description] pairs
//   render()                  returns its elements
//   handleKey(key)            returns whether it handled the shortcut
//   getMarks(wholeSentence)   returns the marks of the queried and changed spans, or of the whole sentence

import { postAnswer } from "../answers.js";
import { generateId } from "../api.js";
import { h, renderKey, setChildren } from "../dom.js";
import createDependencyEditor from "./dependencies.js";
import createEntityEditor from "./entities.js";
import { RowGroup, createRow } from "./rows.js";
import createSegmentationEditor from "./segmentation.js";
import createTagEditor from "./tags.js";

const EDITOR_FACTORIES = {
  words: createSegmentationEditor,
  tags: createTagEditor,
  entities: createEntityEditor,
  trees: createDependencyEditor,
};
export const LAYERS = Object.keys(EDITOR_FACTORIES);
// The most annotation time that the interval between two actions can count for.
const MAX_IDLE_SECONDS = 30;

export class Editor {
  #rowGroup;
  #layerEditor;
  #elapsedSeconds = 0;
  #lastActionTime = performance.now();
  #submittedMarksJson;
  #answerId;

  // `spots` has the queried span of each of `sentences`, or is null when a whole sentence is edited.
  constructor(layer, sentences, spots, project) {
    const rows = sentences.map((sentence, index) => createRow(sentence, spots?.[index]));
    this.#rowGroup = new RowGroup(rows, project.language);
    this.#layerEditor = EDITOR_FACTORIES[layer](this.#rowGroup, project, () => this.render());
    this.element = h("div", { class: `editor ${layer}` });
    const hints = [...this.#layerEditor.hints, ...this.#rowGroup.hints];
    const hintItems = hints.map(([keys, description]) => h("li", {}, keys.split(" ").map(renderKey), description));
    this.hintList = h("ul", { class: "hints" }, hintItems);
  }

  #updateElapsedTime() {
    const now = performance.now();
    this.#elapsedSeconds += Math.min((now - this.#lastActionTime) / 1000, MAX_IDLE_SECONDS);
    this.#lastActionTime = now;
  }

  render() {
    this.#updateElapsedTime();
    const scrollLeft = this.element.querySelector(".scroll-container")?.scrollLeft ?? 0;
    setChildren(this.element, this.#layerEditor.render());
    const scrollContainer = this.element.querySelector(".scroll-container");
    if (!scrollContainer) return;
    scrollContainer.scrollLeft = scrollLeft;
    for (const selector of [".cursor", ".head"]) {
      scrollContainer.querySelector(selector)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }

  handleKey(key) {
    const isHandled = this.#rowGroup.handleKey(key) || this.#layerEditor.handleKey(key);
    if (isHandled) this.render();
    return isHandled;
  }

  // Adds an entity label to the palette, and applies it to the selection.
  addLabel(name) {
    this.#layerEditor.addLabel(name);
    this.render();
  }

  getMarks(wholeSentence = false) {
    return this.#layerEditor.getMarks(wholeSentence);
  }

  // A retry with the same `marks` reuses the answer id, so the request is idempotent.
  async submitAnswer(marks, question, serverInfo, requestOptions) {
    this.#updateElapsedTime();
    const marksJson = JSON.stringify(marks);
    if (marksJson !== this.#submittedMarksJson) {
      this.#submittedMarksJson = marksJson;
      this.#answerId = generateId();
    }
    const answer = {
      id: this.#answerId,
      marks,
      question: question && { layer: question.layer, key: question.key, spots: question.spots },
      seconds: this.#elapsedSeconds,
    };
    await postAnswer(serverInfo, answer, requestOptions);
  }
}

// The dependency head editor.

import { ROOT, renderDependencyTree } from "../dependency_tree.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { HORIZONTAL_STEPS, VERTICAL_STEPS } from "../shortcuts.js";
import { clamp } from "../util.js";
import { copyTokens, createMark } from "./rows.js";

export default function createDependencyEditor(rowGroup, project, rerender) {
  const [row] = rowGroup.rows;
  const tokens = copyTokens(row);
  const queriedIndex = tokens.findIndex((token) => token.start === row.spot?.start);
  const editedIndices = new Set(queriedIndex < 0 ? [] : [queriedIndex]); // in edit order, since a later mark has priority
  let dependent = Math.max(queriedIndex, 0); // the index of the token whose head is being edited
  let checkpoint; // the arcs before the first edit of the current `dependent`

  // Returns the index of the token whose arc conflicts with the new `head`: the previous root, or the child of
  // `dependent` that would close a cycle. If there is none, the result is not a valid index.
  function findConflictingToken(head) {
    if (head === ROOT) return tokens.findIndex((token, index) => token.head === ROOT && index !== dependent);
    let ancestor = head;
    while (tokens[ancestor] && tokens[ancestor].head !== dependent) ancestor = tokens[ancestor].head;
    return ancestor;
  }

  // A conflicting token is reattached so that the arcs still form a tree. Only the arc of `dependent` becomes a mark.
  function setHead(head) {
    if (head === dependent) return;
    if (checkpoint?.dependent !== dependent) {
      checkpoint = { dependent, arcs: tokens.map((token) => ({ head: token.head, dep: token.dep })) };
    }
    tokens.forEach((token, index) => Object.assign(token, checkpoint.arcs[index]));
    const conflictIndex = findConflictingToken(head);
    if (tokens[conflictIndex]) {
      Object.assign(tokens[conflictIndex], { head: head === ROOT ? dependent : tokens[dependent].head, dep: null });
      editedIndices.delete(conflictIndex);
    }
    Object.assign(tokens[dependent], { head, dep: null });
    editedIndices.delete(dependent);
    editedIndices.add(dependent);
  }

  function moveHead(step) {
    const { head } = tokens[dependent];
    let newHead = (head == null || head === ROOT ? dependent : head) + step;
    if (newHead === dependent) newHead += step;
    if (tokens[newHead]) setHead(newHead);
  }

  const getRoleClasses = (index) => [index === dependent && "queried", index === tokens[dependent].head && "head"];

  function renderToken(token, index) {
    function onclick(event) {
      if (event.shiftKey) dependent = index;
      else setHead(index);
      rerender();
    }
    const classes = ["word", index === dependent && "cursor", ...getRoleClasses(index)];
    return h("span", { class: classes, onclick }, row.getText(token.start, token.end), h("small", {}, token.tag));
  }

  function getArcClass(token, index) {
    if (index === dependent) return "current";
    return editedIndices.has(index) || token.marked.includes("head") ? "annotated" : "predicted";
  }

  function createHeadMark({ start, end, head }) {
    return createMark(row, "head", start, end, head === ROOT ? null : [tokens[head].start, tokens[head].end]);
  }

  return {
    hints: [
      ["← →", t("hintHead")],
      ["0", t("hintRoot")],
      ["↑ ↓", t("hintOtherWord")],
    ],
    render() {
      const heads = tokens.map((token) => token.head);
      const arcLabels = heads.map((head, index) => index === dependent && head === ROOT && t("root"));
      const tree = renderDependencyTree(tokens.map(renderToken), heads, arcLabels, tokens.map(getArcClass));
      const textSpans = tokens.map((token, index) =>
        h("span", { class: getRoleClasses(index) }, row.getText(token.start, tokens[index + 1]?.start)),
      );
      return h("div", { class: "row active sentence", lang: rowGroup.language }, h("p", {}, textSpans), tree);
    },
    getMarks(wholeSentence) {
      const uneditedIndices = wholeSentence ? [...tokens.keys()].filter((index) => !editedIndices.has(index)) : [];
      return [...uneditedIndices, ...editedIndices]
        .map((index) => tokens[index])
        .filter((token) => token.head != null)
        .map(createHeadMark);
    },
    handleKey(key) {
      if (HORIZONTAL_STEPS[key]) moveHead(HORIZONTAL_STEPS[key]);
      else if (VERTICAL_STEPS[key]) dependent = clamp(dependent + VERTICAL_STEPS[key], 0, tokens.length - 1);
      else if (key === "0") setHead(ROOT);
      else return false;
      return true;
    },
  };
}

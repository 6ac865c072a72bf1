// Renders a dependency tree as a CSS grid. Each word spans two columns, so an arc connects the centers of two words
// without any measurement.

import { h } from "./dom.js";

export const ROOT = -1;

// Each arc is one level above the highest arc that it spans. The root arc has `maxLevel`.
function computeArcLevels(heads) {
  const arcs = [];
  heads.forEach((head, dependent) => {
    if (head != null && head !== ROOT)
      arcs.push({ dependent, start: Math.min(head, dependent), end: Math.max(head, dependent) });
  });
  arcs.sort((a, b) => a.end - a.start - (b.end - b.start));
  const occupiedLevels = heads.map(() => 0); // the highest level between word i and word i + 1
  const levels = heads.map(() => 0);
  for (const { dependent, start, end } of arcs) {
    levels[dependent] = Math.max(...occupiedLevels.slice(start, end)) + 1;
    occupiedLevels.fill(levels[dependent], start, end);
  }
  const maxLevel = occupiedLevels.reduce((a, b) => Math.max(a, b), 0) + 1;
  return { levels: levels.map((level) => level || maxLevel), maxLevel };
}

function getArcDirection(head, dependent) {
  if (head === ROOT) return "root";
  return head > dependent ? "left" : "right";
}

// `heads` holds a zero-based index, ROOT or null for each word. `labels` and `arcClasses` are indexed by dependent.
export function renderDependencyTree(wordElements, heads, labels, arcClasses = []) {
  const { levels, maxLevel } = computeArcLevels(heads);
  const wordRow = maxLevel + 1;
  const arcs = heads.map((head, dependent) => {
    if (head == null) return null;
    const otherEnd = head === ROOT ? dependent : head;
    const style = {
      "grid-column": `${2 * Math.min(dependent, otherEnd) + 2} / ${2 * Math.max(dependent, otherEnd) + 2}`,
      "grid-row": `${wordRow - levels[dependent]} / ${wordRow}`,
    };
    const classes = ["arc", getArcDirection(head, dependent), arcClasses[dependent]];
    return h("div", { class: classes, style }, labels[dependent] && h("span", {}, labels[dependent]));
  });
  wordElements.forEach((element, index) => {
    element.style.gridArea = `${wordRow} / ${2 * index + 1} / auto / span 2`;
  });
  const levelHeight = arcs.some(Boolean) ? "var(--arc-level-height)" : 0;
  const style = { "grid-template-rows": `repeat(${maxLevel}, ${levelHeight}) auto` };
  return h("div", { class: "scroll-container", tabindex: -1 }, h("div", { class: "tree", style }, arcs, wordElements));
}

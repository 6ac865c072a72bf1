// The rows that every editor works on. A row is one sentence with its queried span (`spot`), or with no span when the
// whole sentence is edited. Offsets count code points.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { VERTICAL_STEPS } from "../shortcuts.js";
import { range, sliceText, sortUnique } from "../util.js";

// The context on each side of a queried span.
const CONTEXT_CHARACTERS = 12;
// A row wraps if its queried span is longer than this.
const MAX_UNWRAPPED_SPAN_CHARACTERS = 14;

// `offsets` are the grapheme boundaries of the visible part of the sentence.
export function createRow(sentence, spot) {
  const chars = [...sentence.text];
  const wordBoundaries = range(0, chars.length + 1).filter((offset) => sentence.gaps[offset] === "|");
  const isVisible = (offset) =>
    !spot || (spot.first - CONTEXT_CHARACTERS <= offset && offset <= spot.last + CONTEXT_CHARACTERS);
  const offsets = sortUnique([...wordBoundaries, ...sentence.open]).filter(isVisible);
  return { sentence, spot, chars, offsets, getText: (start, end) => sliceText(chars, start, end) };
}

export const getGraphemes = (row) => row.offsets.slice(1).map((end, index) => ({ start: row.offsets[index], end }));

// Returns the neighbor of `offset` in `offsets` in the direction of `step`, or `offset` if there is none.
export function findAdjacentOffset(offsets, offset, step) {
  const adjacentOffset =
    step > 0 ? offsets.find((other) => other > offset) : offsets.findLast((other) => other < offset);
  return adjacentOffset ?? offset;
}

export const createMark = (row, column, start, end, value) => ({
  sentence: row.sentence.id,
  column,
  start,
  end,
  value,
});

// Returns the value that all of `values` have, or undefined if they differ.
export const getCommonValue = (values) => (new Set(values).size === 1 ? values[0] : undefined);

// A cell is an element of a row, with a sort key: the offset of a boundary, or a value between two offsets for text.
export const createBoundaryCell = (offset, element) => ({ position: offset, element });
export const createTextCell = (start, element) => ({ position: start + 0.5, element });

function getSectionName(spot, position) {
  if (spot && position < spot.start) return "left-context";
  if (spot && position > spot.end) return "right-context";
  return "target";
}

// Shortcuts apply to all included rows, or only to the row that ↑ and ↓ have focused. X excludes that row from the answer.
export class RowGroup {
  focusedRow = null;

  constructor(rows, language) {
    this.rows = rows;
    this.language = language;
    this.isQuery = Boolean(rows[0].spot);
    this.hints =
      rows.length > 1
        ? [
            ["↑ ↓", t("hintRow")],
            ["X", t("hintExclude")],
          ]
        : [];
  }

  get includedRows() {
    return this.rows.filter((row) => !row.isExcluded);
  }

  get activeRows() {
    return this.focusedRow ? [this.focusedRow] : this.includedRows;
  }

  focusRow(row) {
    this.focusedRow = this.rows.length > 1 ? row : null;
  }

  // The rows have no text in common outside the queried span, so a move out of it applies to one row.
  ensureFocusedRow() {
    if (!this.focusedRow && this.includedRows.length) this.focusRow(this.includedRows[0]);
  }

  handleKey(key) {
    if (this.rows.length < 2) return false;
    const step = VERTICAL_STEPS[key];
    if (step) {
      const focusOrder = [null, ...this.rows];
      this.focusedRow = focusOrder.at((focusOrder.indexOf(this.focusedRow) + step) % focusOrder.length);
    } else if (key === "X" && this.focusedRow) {
      this.focusedRow.isExcluded = !this.focusedRow.isExcluded;
    }
    return Boolean(step) || key === "X";
  }

  // `renderCells(row)` returns the row's cells in text order. The queried spans are aligned, as in a concordance.
  render(renderCells) {
    const activeRows = this.activeRows;
    return this.rows.map((row) => {
      const { spot } = row;
      const sections = { "left-context": [], target: [], "right-context": [] };
      for (const { position, element } of renderCells(row)) sections[getSectionName(spot, position)].push(element);
      const classes = [
        "row",
        spot ? "context" : "full-sentence",
        activeRows.includes(row) && "active",
        row === this.focusedRow && "focused",
        row.isExcluded && "excluded",
        spot && spot.last - spot.first > MAX_UNWRAPPED_SPAN_CHARACTERS && "long",
      ];
      const children = Object.entries(sections).map(([name, elements]) => h("span", { class: name }, elements));
      return h("div", { class: classes, lang: this.language, title: spot && row.sentence.text }, children);
    });
  }
}

// Returns copies of the row's tokens. If the model's segmentation has changed since the query was selected, the tokens
// are split and merged so that the queried span is one token, and their arcs are cleared.
export function copyTokens({ sentence, spot }) {
  const tokens = sentence.tokens.map((token) => ({ ...token }));
  if (!spot || tokens.some((token) => token.start === spot.start && token.end === spot.end)) return tokens;
  const fragments = tokens.flatMap((token) => [
    { ...token, end: Math.min(token.end, spot.start) },
    { ...token, start: Math.max(token.start, spot.end) },
  ]);
  const queriedToken = { ...tokens.find((token) => token.end > spot.start), start: spot.start, end: spot.end };
  return [...fragments.filter((token) => token.start < token.end), queriedToken]
    .sort((a, b) => a.start - b.start)
    .map((token) => ({ ...token, head: null, dep: null }));
}

// The word segmentation editor. The keys 1 to 9 toggle the boundaries inside the queried span.

import { h, renderKey } from "../dom.js";
import { t } from "../i18n.js";
import { HORIZONTAL_STEPS } from "../shortcuts.js";
import { range } from "../util.js";
import { createBoundaryCell, createMark, createTextCell, findAdjacentOffset, getGraphemes } from "./rows.js";

const BOUNDARY = "|";
const NON_BOUNDARY = "-";
const UNKNOWN = "?";
const DIGIT_KEY_COUNT = 9;

function setBoundaryLabel(row, offset, label) {
  if (!row.editableOffsets.includes(offset)) return;
  row.boundaryLabels[offset] = label;
  row.editedOffsets.add(offset);
}

// An edit outside the queried span also annotates the adjacent words, since labels of only one class would bias the model.
function getAnnotatedOffsets(row, wholeSentence) {
  const { spot, boundaryLabels } = row;
  let offsets = [];
  if (spot) offsets = range(spot.first, spot.last + 1);
  else if (wholeSentence) offsets = [...boundaryLabels.keys()];
  for (const offset of row.editedOffsets) {
    if (row.innerOffsets.includes(offset)) continue;
    if (spot && boundaryLabels[offset] === BOUNDARY) {
      offsets.push(offset);
    } else {
      const start = boundaryLabels.lastIndexOf(BOUNDARY, offset - 1);
      const end = boundaryLabels.indexOf(BOUNDARY, offset + 1);
      offsets.push(...range(start, end + 1));
    }
  }
  return new Set(offsets);
}

function getRowMarks(row, wholeSentence) {
  const offsets = getAnnotatedOffsets(row, wholeSentence);
  if (!offsets.size) return [];
  const start = Math.min(...offsets);
  const end = Math.max(...offsets);
  const labels = range(start, end + 1).map((offset) => (offsets.has(offset) ? row.boundaryLabels[offset] : UNKNOWN));
  return [createMark(row, "gaps", start, end, labels.join(""))];
}

export default function createSegmentationEditor(rowGroup, project, rerender) {
  for (const row of rowGroup.rows) {
    row.boundaryLabels = [...row.sentence.gaps];
    row.editableOffsets = row.sentence.open.filter((offset) => row.offsets.includes(offset));
    row.innerOffsets = row.spot
      ? row.editableOffsets.filter((offset) => row.spot.start < offset && offset < row.spot.end)
      : [];
    row.cursor = row.innerOffsets[0] ?? row.editableOffsets[0];
    row.editedOffsets = new Set();
  }

  // All active rows get the opposite of the first row's label, so rows that differ become equal.
  function toggleBoundary(getOffset) {
    const [firstRow] = rowGroup.activeRows;
    const label = firstRow?.boundaryLabels[getOffset(firstRow)] === BOUNDARY ? NON_BOUNDARY : BOUNDARY;
    for (const row of rowGroup.activeRows) {
      setBoundaryLabel(row, getOffset(row), label);
      row.cursor = getOffset(row) ?? row.cursor;
    }
  }

  function mergeQueriedSpan() {
    for (const row of rowGroup.activeRows) {
      for (const offset of row.innerOffsets) setBoundaryLabel(row, offset, NON_BOUNDARY);
      setBoundaryLabel(row, row.spot.start, BOUNDARY);
      setBoundaryLabel(row, row.spot.end, BOUNDARY);
    }
  }

  function moveCursor(step) {
    const getNextOffset = (row) => findAdjacentOffset(row.editableOffsets, row.cursor, step);
    const leavesQueriedSpan = (row) => getNextOffset(row) < row.spot.start || getNextOffset(row) > row.spot.end;
    if (rowGroup.isQuery && rowGroup.activeRows.some(leavesQueriedSpan)) rowGroup.ensureFocusedRow();
    for (const row of rowGroup.activeRows) row.cursor = getNextOffset(row);
  }

  function handleClick(clickedRow, offset) {
    const innerIndex = clickedRow.innerOffsets.indexOf(offset);
    if (innerIndex < 0 || rowGroup.focusedRow) rowGroup.focusRow(clickedRow);
    toggleBoundary((row) => (row === clickedRow ? offset : row.innerOffsets[innerIndex]));
    rerender();
  }

  function renderBoundary(row, offset) {
    const isQueried = row.spot && row.spot.first <= offset && offset <= row.spot.last;
    const isAnnotated = isQueried || row.editedOffsets.has(offset) || row.sentence.marked[offset] !== UNKNOWN;
    const classes = [
      "boundary",
      row.boundaryLabels[offset] === BOUNDARY ? "split" : "joined",
      isAnnotated && "annotated",
      offset === row.cursor && "cursor",
    ];
    const innerIndex = row.innerOffsets.indexOf(offset);
    const showsKey = row === rowGroup.rows[0] && innerIndex >= 0 && innerIndex < DIGIT_KEY_COUNT;
    const onclick = row.editableOffsets.includes(offset) && (() => handleClick(row, offset));
    return h("span", { class: classes, "data-offset": offset, onclick }, showsKey && renderKey(innerIndex + 1));
  }

  function renderCells(row) {
    const cells = row.spot?.start === 0 ? [createBoundaryCell(0, renderBoundary(row, 0))] : [];
    for (const { start, end } of getGraphemes(row)) {
      const isQueried = row.spot && row.spot.start <= start && start < row.spot.end;
      cells.push(
        createTextCell(start, h("span", { class: ["char", isQueried && "queried"] }, row.getText(start, end))),
      );
      cells.push(createBoundaryCell(end, renderBoundary(row, end)));
    }
    return cells;
  }

  const queryHints = rowGroup.isQuery
    ? [
        ["1–9", t("hintBoundary")],
        ["W", t("hintWord")],
      ]
    : [];
  return {
    hints: [...queryHints, ["← →", t("hintMove")], ["Space", t("hintToggle")]],
    render: () => rowGroup.render(renderCells),
    getMarks: (wholeSentence) => rowGroup.includedRows.flatMap((row) => getRowMarks(row, wholeSentence)),
    handleKey(key) {
      if (HORIZONTAL_STEPS[key]) moveCursor(HORIZONTAL_STEPS[key]);
      else if (key === "Space") toggleBoundary((row) => row.cursor);
      else if (/^[1-9]$/.test(key)) toggleBoundary((row) => row.innerOffsets[Number(key) - 1]);
      else if (key === "W" && rowGroup.isQuery) mergeQueriedSpan();
      else return false;
      return true;
    },
  };
}

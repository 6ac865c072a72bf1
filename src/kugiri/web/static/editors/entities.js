// The named entity editor. A selection is resized by graphemes, so it does not depend on the word segmentation.
//
// Each row has `entities`, the `selection`, and `coveredSpans`: the spans that are annotated to have no other entities.

import { getLabelHue, h } from "../dom.js";
import { t } from "../i18n.js";
import { HORIZONTAL_STEPS } from "../shortcuts.js";
import { LabelPalette } from "./palette.js";
import { createMark, createTextCell, findAdjacentOffset, getCommonValue, getGraphemes } from "./rows.js";

const OUTSIDE_LABEL = "O";
const RESIZE_KEYS = {
  A: { edge: "start", step: -1 },
  D: { edge: "start", step: 1 },
  ShiftArrowLeft: { edge: "end", step: -1 },
  ShiftArrowRight: { edge: "end", step: 1 },
};

const overlaps = (a, b) => a.start < b.end && b.start < a.end;
const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
const isSameSpan = (a, b) => a.start === b.start && a.end === b.end;
const findSelectedEntity = (row) => row.entities.find((entity) => isSameSpan(entity, row.selection));

function setSelection(row, { start, end }) {
  row.selection = { start, end };
  row.resizeCheckpoint = null;
}

// Replaces the entities that overlap the selection. A null `label` only removes them.
function labelSelection(row, label) {
  const { start, end } = row.selection;
  row.coveredSpans.push({ start, end }, ...row.entities.filter((entity) => overlaps(entity, row.selection)));
  row.entities = row.entities.filter((entity) => !overlaps(entity, row.selection));
  if (label) row.entities.push({ start, end, label });
}

// Returns the visible entities and the visible tokens outside them, in text order.
function getSelectableSpans(row) {
  const outsideTokens = row.sentence.tokens.filter((token) => !row.entities.some((entity) => overlaps(entity, token)));
  const visibleSpan = { start: row.offsets[0], end: row.offsets.at(-1) };
  return [...row.entities, ...outsideTokens]
    .filter((span) => contains(visibleSpan, span))
    .sort((a, b) => a.start - b.start);
}

function moveSelection(row, step) {
  const { start } = row.selection;
  const spans = getSelectableSpans(row);
  const adjacentSpan =
    step > 0 ? spans.find((span) => span.start > start) : spans.findLast((span) => span.start < start);
  if (adjacentSpan) setSelection(row, adjacentSpan);
}

// A selected entity is resized with the selection. Each step starts from `resizeCheckpoint`, so shrinking the entity
// restores a neighbor that it had replaced.
function resizeSelection(row, { edge, step }) {
  const selectedEntity = findSelectedEntity(row);
  const isValidEdge = (offset) => row.chars[edge === "start" ? offset : offset - 1]?.trim();
  const selection = {
    ...row.selection,
    [edge]: findAdjacentOffset(row.offsets.filter(isValidEdge), row.selection[edge], step),
  };
  if (selection.start >= selection.end) return;
  if (!selectedEntity) {
    row.selection = selection;
    return;
  }
  row.resizeCheckpoint ??= {
    entities: row.entities.filter((entity) => entity !== selectedEntity),
    coveredSpans: [...row.coveredSpans, row.selection],
  };
  row.entities = [...row.resizeCheckpoint.entities];
  row.coveredSpans = [...row.resizeCheckpoint.coveredSpans];
  row.selection = selection;
  labelSelection(row, selectedEntity.label);
}

// The O marks come first, so that the entity marks override them.
function getRowMarks(row, wholeSentence) {
  const coveredSpans = wholeSentence ? [{ start: 0, end: row.chars.length }] : row.coveredSpans;
  const distinctSpans = coveredSpans.filter(
    (span, index) => !coveredSpans.slice(0, index).some((earlier) => contains(earlier, span)),
  );
  const coveredEntities = row.entities.filter((entity) => coveredSpans.some((span) => overlaps(span, entity)));
  return [
    ...distinctSpans.map(({ start, end }) => createMark(row, "entity", start, end, OUTSIDE_LABEL)),
    ...coveredEntities.map(({ start, end, label }) => createMark(row, "entity", start, end, label)),
  ];
}

export default function createEntityEditor(rowGroup, project, rerender) {
  // Hues are assigned in the order of first use, so this makes them independent of the sentence.
  project.labels.forEach((label) => getLabelHue(label));
  for (const row of rowGroup.rows) {
    const [firstToken] = row.sentence.tokens;
    row.entities = row.sentence.entities.map((entity) => ({ ...entity }));
    row.coveredSpans = row.spot ? [{ start: row.spot.first, end: row.spot.last }] : [];
    setSelection(row, row.spot ?? row.entities.find((entity) => entity.start === firstToken.start) ?? firstToken);
  }
  const palette = new LabelPalette(project.labels, applyLabel, { isEntityPalette: true });
  const getCurrentLabel = () =>
    getCommonValue(rowGroup.activeRows.map((row) => findSelectedEntity(row)?.label ?? null));

  function applyLabel(label) {
    for (const row of rowGroup.activeRows) {
      row.resizeCheckpoint = null;
      labelSelection(row, label);
    }
  }

  // A click selects the entity or token under the pointer. A drag or Shift+click selects from the anchor.
  function handlePointer(event, row, grapheme) {
    if (event.buttons !== 1 || !row.chars[grapheme.start].trim()) return;
    event.preventDefault();
    const isDrag = event.type === "mousemove";
    if (!isDrag && !event.shiftKey) row.anchor = grapheme;
    const anchor = row.anchor ?? row.selection;
    const isAtAnchor = anchor.start === grapheme.start;
    if (isDrag && isAtAnchor) return;
    const clickedSpan = isAtAnchor && getSelectableSpans(row).find((span) => overlaps(span, grapheme));
    const selection = clickedSpan || {
      start: Math.min(anchor.start, grapheme.start),
      end: Math.max(anchor.end, grapheme.end),
    };
    if (isDrag && isSameSpan(selection, row.selection)) return;
    rowGroup.focusRow(row);
    setSelection(row, selection);
    rerender();
  }

  function renderGrapheme(row, grapheme) {
    const { start, end } = grapheme;
    const entity = row.entities.find((candidate) => overlaps(candidate, grapheme));
    const isEntityStart = entity?.start === start;
    const classes = [
      "char",
      row.coveredSpans.some((span) => overlaps(span, grapheme)) && "covered",
      entity && "entity",
      isEntityStart && "entity-start",
      entity?.end === end && "entity-end",
      overlaps(row.selection, grapheme) && "selected",
      row.selection.start === start && "selection-start",
      row.selection.end === end && "selection-end",
    ];
    const onPointer = (event) => handlePointer(event, row, grapheme);
    const style = entity && { "--hue": getLabelHue(entity.label) };
    return h(
      "span",
      { class: classes, style, onmousedown: onPointer, onmousemove: onPointer },
      row.getText(start, end),
      isEntityStart && h("small", {}, entity.label),
    );
  }

  const renderCells = (row) =>
    getGraphemes(row).map((grapheme) => createTextCell(grapheme.start, renderGrapheme(row, grapheme)));

  return {
    hints: [
      ["0–9 Q–…", t("hintLabel")],
      ["← →", t("hintMove")],
      ["A D", t("hintStart")],
      ["Shift ← →", t("hintEnd")],
    ],
    render: () => [rowGroup.render(renderCells), palette.render(getCurrentLabel(), rerender)],
    getMarks: (wholeSentence) => rowGroup.includedRows.flatMap((row) => getRowMarks(row, wholeSentence)),
    addLabel(label) {
      if (!palette.labels.includes(label)) palette.labels.push(label);
      applyLabel(label);
    },
    handleKey(key) {
      if (HORIZONTAL_STEPS[key]) {
        rowGroup.ensureFocusedRow();
        for (const row of rowGroup.activeRows) moveSelection(row, HORIZONTAL_STEPS[key]);
      } else if (RESIZE_KEYS[key]) {
        for (const row of rowGroup.activeRows) resizeSelection(row, RESIZE_KEYS[key]);
      } else {
        return palette.handleKey(key, getCurrentLabel());
      }
      return true;
    },
  };
}

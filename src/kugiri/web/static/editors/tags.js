// The part-of-speech editor.

import { h } from "../dom.js";
import { TRANSLATIONS, language, t } from "../i18n.js";
import { HORIZONTAL_STEPS } from "../shortcuts.js";
import { clamp } from "../util.js";
import { LabelPalette } from "./palette.js";
import { copyTokens, createMark, createTextCell, getCommonValue } from "./rows.js";

const isQueried = (row, token) => token.start === row.spot?.start;

export default function createTagEditor(rowGroup, project, rerender) {
  for (const row of rowGroup.rows) {
    row.tokens = copyTokens(row).filter((token) => token.end > row.offsets[0] && token.start < row.offsets.at(-1));
    row.selectedToken = row.tokens.find((token) => isQueried(row, token)) ?? row.tokens[0];
  }
  const palette = new LabelPalette(project.tags, applyTag, {
    getDescription: (tag) => TRANSLATIONS[language].upos[tag],
  });
  const getCurrentTag = () => getCommonValue(rowGroup.activeRows.map((row) => row.selectedToken.tag));

  function applyTag(tag) {
    for (const { selectedToken } of rowGroup.activeRows) {
      selectedToken.tag = tag;
      selectedToken.isEdited = true;
    }
  }

  function renderToken(row, token) {
    function onclick() {
      if (!isQueried(row, token) || rowGroup.focusedRow) rowGroup.focusRow(row);
      row.selectedToken = token;
      rerender();
    }
    const isAnnotated = token.isEdited || token.marked.includes("tag");
    const classes = [
      "word",
      isQueried(row, token) && "queried",
      token === row.selectedToken && "cursor",
      isAnnotated && "annotated",
    ];
    return h(
      "span",
      { class: classes, onclick },
      row.getText(token.start, token.end),
      h("small", {}, token.tag ?? "?"),
    );
  }

  const renderCells = (row) => row.tokens.map((token) => createTextCell(token.start, renderToken(row, token)));

  function getRowMarks(row, wholeSentence) {
    return row.tokens
      .filter((token) => token.tag && (wholeSentence || token.isEdited || isQueried(row, token)))
      .map((token) => createMark(row, project.tag_column, token.start, token.end, token.tag));
  }

  return {
    hints: [
      ["1–9 Q–…", t("hintTag")],
      ["← →", t("hintMove")],
    ],
    render: () => [rowGroup.render(renderCells), palette.render(getCurrentTag(), rerender)],
    getMarks: (wholeSentence) => rowGroup.includedRows.flatMap((row) => getRowMarks(row, wholeSentence)),
    handleKey(key) {
      const step = HORIZONTAL_STEPS[key];
      if (!step) return palette.handleKey(key, getCurrentTag());
      rowGroup.ensureFocusedRow();
      for (const row of rowGroup.activeRows) {
        row.selectedToken = row.tokens[clamp(row.tokens.indexOf(row.selectedToken) + step, 0, row.tokens.length - 1)];
      }
      return true;
    },
  };
}

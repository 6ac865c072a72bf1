// The progress page: the learning curve of each layer, and the downloads of the model and the annotations.

import { getAuthor } from "../answers.js";
import { downloadFile, getJson } from "../api.js";
import { renderModelDownloadButton } from "../components/status_panel.js";
import { createSvgElement, h, renderButton, setChildren } from "../dom.js";
import { LAYERS } from "../editors/editor.js";
import { formatNumber, t } from "../i18n.js";
import { range } from "../util.js";

// In SVG user units.
const CHART_WIDTH = 480;
const CHART_HEIGHT = 200;
const PLOT_AREA = { left: 40, right: CHART_WIDTH - 14, top: 14, bottom: CHART_HEIGHT - 36 };
const MIN_AXIS_MINUTES = 0.4;
const F1_AXIS_PADDING = 0.5;
const EXPORT_FORMATS = [
  { format: "jsonl", label: "JSON Lines", extension: "jsonl" },
  { format: "kytea-partial", label: "KyTea", extension: "part" },
  { format: "conllu", label: "CoNLL-U", extension: "conllu" },
];

// Returns round values that cover `min` to `max` in at most five intervals.
function computeTicks(min, max) {
  const minStep = (max - min) / 4;
  const magnitude = 10 ** Math.floor(Math.log10(minStep));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((candidate) => candidate >= minStep);
  return range(Math.floor(min / step), Math.ceil(max / step) + 1).map((index) => Number((index * step).toPrecision(6)));
}

function renderChart(points) {
  const { left, right, top, bottom } = PLOT_AREA;
  const scores = points.map((point) => 100 * point.accuracy);
  const xTicks = computeTicks(0, Math.max(points.at(-1).minutes, MIN_AXIS_MINUTES));
  const yTicks = computeTicks(
    Math.max(Math.min(...scores) - F1_AXIS_PADDING, 0),
    Math.min(Math.max(...scores) + F1_AXIS_PADDING, 100),
  );
  const scaleX = (minutes) => left + ((right - left) * minutes) / xTicks.at(-1);
  const scaleY = (score) => bottom - ((bottom - top) * (score - yTicks[0])) / (yTicks.at(-1) - yTicks[0]);
  const coordinates = points.map((point, index) => [scaleX(point.minutes), scaleY(scores[index])]);
  const tooltips = points.map((point, index) =>
    t("point", { n: point.answers, value: formatNumber(scores[index], 1) }),
  );
  return createSvgElement(
    "svg",
    { viewBox: `0 0 ${CHART_WIDTH} ${CHART_HEIGHT}`, class: "chart", role: "img", "aria-label": tooltips.join("; ") },
    yTicks.map((score) => [
      createSvgElement("line", { x1: left, x2: right, y1: scaleY(score), y2: scaleY(score) }),
      createSvgElement("text", { x: left - 8, y: scaleY(score) + 4, class: "y-tick" }, String(score)),
    ]),
    xTicks.map((minutes) => createSvgElement("text", { x: scaleX(minutes), y: bottom + 16 }, String(minutes))),
    createSvgElement("text", { x: (CHART_WIDTH + left) / 2, y: CHART_HEIGHT - 3 }, t("annotationMinutes")),
    createSvgElement("polyline", { points: coordinates.join(" ") }),
    coordinates.map(([cx, cy], index) =>
      createSvgElement("circle", { cx, cy, r: 4 }, createSvgElement("title", {}, tooltips[index])),
    ),
  );
}

function renderLayerProgress(progress) {
  const lastPoint = progress.points.at(-1);
  const score =
    lastPoint && h("b", { class: "score" }, h("small", {}, "F1 "), formatNumber(100 * lastPoint.accuracy, 1));
  return [
    h("div", { class: "toolbar" }, h("h2", {}, t(progress.layer)), score),
    h("p", { class: "muted" }, t("timeSpent", { n: progress.answers, minutes: formatNumber(progress.minutes, 1) })),
    lastPoint ? renderChart(progress.points) : h("p", { class: "no-chart" }, t("noCurve")),
    lastPoint && h("p", { class: "muted" }, t(`tested_${progress.tested_on}`, { n: progress.tested })),
  ];
}

function renderExpectedGain(progress, maxGain) {
  const width = `${(100 * progress.gain) / (maxGain || 1)}%`;
  return h(
    "a",
    { class: "gain", href: `/mark?layer=${progress.layer}` },
    h("b", {}, t(progress.layer)),
    h("span", { class: "gain-bar" }, h("span", { style: { width } })),
    h("span", {}, t("gain", { value: formatNumber(progress.gain, 1) })),
    h("small", {}, t(progress.gain_from === "curve" ? "gainFromCurve" : "gainFromUncertainty")),
  );
}

function renderRecommendation(progressReports) {
  const sortedReports = progressReports.toSorted((a, b) => b.gain - a.gain);
  const [best] = sortedReports;
  return [
    h("h1", {}, best.gain ? t("recommendedLayer", { layer: t(best.layer) }) : t("noQuestions")),
    sortedReports.map((progress) => renderExpectedGain(progress, best.gain)),
    h("p", { class: "muted" }, t("gainHelp")),
  ];
}

function renderExportPanel(project, serverInfo) {
  const exportButtons = EXPORT_FORMATS.map(({ format, label, extension }) =>
    renderButton(label, () => downloadFile("project/export", { format }, `${project.name}.${extension}`)),
  );
  if (project.held_out) {
    const exportHeldOut = () => downloadFile("project/export", { held_out: true }, `${project.name}-held-out.jsonl`);
    exportButtons.push(renderButton(t("exportHeldOut"), exportHeldOut, { title: t("exportHeldOutHelp") }));
  }
  const onchange = (event) => localStorage.setItem("author", event.target.value.trim());
  const authorInput = h("input", {
    type: "text",
    id: "author",
    maxlength: 200,
    value: getAuthor(serverInfo),
    onchange,
  });
  return h(
    "section",
    { class: "card wide export-panel" },
    renderModelDownloadButton(project),
    h("span", {}, t("exportAnnotations"), exportButtons),
    h("label", {}, t("author"), authorInput),
  );
}

export default async function renderProgressPage(main, { serverInfo, signal }) {
  const renderPlaceholder = () => h("p", { class: "status training" }, t("measuring"));
  const recommendationCard = h("section", { class: "card wide recommendation" }, renderPlaceholder());
  const layerCards = LAYERS.map((layer) =>
    h("section", { class: "card", "data-layer": layer }, h("h2", {}, t(layer)), renderPlaceholder()),
  );
  setChildren(main, recommendationCard, layerCards, renderExportPanel(await getJson("project"), serverInfo));
  const progressReports = [];
  for (const [index, layer] of LAYERS.entries()) {
    if (signal.aborted) return;
    const progress = await getJson("project/progress", { layer });
    progressReports.push(progress);
    setChildren(layerCards[index], renderLayerProgress(progress));
  }
  setChildren(recommendationCard, renderRecommendation(progressReports));
}

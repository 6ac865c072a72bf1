// The side panel: whether the model is up to date, and which predictions its latest updates changed.

import { ApiError, downloadFile, getJson } from "../api.js";
import { h, renderButton, setChildren } from "../dom.js";
import { formatNumber, t } from "../i18n.js";
import { sliceText } from "../util.js";

const TRAINING_POLL_INTERVAL_MS = 300;
const IDLE_POLL_INTERVAL_MS = 3000;
const CONTEXT_CHARACTERS = 6;
const MAX_UPDATES = 4;
// Older updates show one example each.
const MAX_LATEST_UPDATE_EXAMPLES = 4;

function renderTokens(tag, tokens) {
  const texts = tokens.length ? tokens : [t("none")];
  return h(
    tag,
    {},
    texts.map((text) => h("span", {}, text)),
  );
}

function renderChange(change, layer, language) {
  const context = sliceText(
    [...change.text],
    Math.max(change.start - CONTEXT_CHARACTERS, 0),
    change.end + CONTEXT_CHARACTERS,
  );
  return h(
    "a",
    { class: "change", lang: language, href: `/sentences?id=${change.sentence}&layer=${layer}` },
    h("span", {}, renderTokens("del", change.before), "→", renderTokens("ins", change.after)),
    h("small", {}, `…${context}…`),
  );
}

function renderUpdate(update, project, exampleCount) {
  const summaryKey = update.checked < project.sentences ? "changedInSample" : "changed";
  const summary = t(summaryKey, { n: update.changed, total: update.checked });
  const link = h("a", { href: `/sentences?changed=${update.revision}&layer=${update.layer}` }, summary);
  const examples = update.examples
    .slice(0, exampleCount)
    .map((change) => renderChange(change, update.layer, project.language));
  return h("li", {}, h("p", {}, h("b", {}, t(update.layer)), link), examples);
}

function renderStatistics(project) {
  const answerCount = Object.values(project.answers).reduce((a, b) => a + b);
  const renderStatistic = (value, labelKey) => h("div", {}, h("b", {}, value), t(labelKey));
  return h(
    "div",
    { class: "statistics" },
    renderStatistic(formatNumber(answerCount), "answers"),
    renderStatistic(formatNumber(project.minutes, 1), "minutes"),
    renderStatistic(formatNumber(project.sentences), "sentenceCount"),
  );
}

// The result is a CSS class and, unless it is "failed", a translation key.
function getModelStatus(project) {
  if (project.error) return "failed";
  return project.learned < project.revision ? "training" : "current";
}

export function renderModelDownloadButton(project) {
  const download = () => downloadFile("project/model", {}, `${project.name}.kugiri`);
  return renderButton(t("downloadModel"), download, { id: "download-model" });
}

// `refresh()` fetches /api/project, passes it to `onProjectState`, and keeps polling until `signal` is aborted.
export function createStatusPanel(signal, onProjectState) {
  const statusBox = h("div");
  const actions = h("div");
  const updateList = h("ol", { class: "update-list" });
  let pollTimer;
  let renderedUpdatesJson; // undefined until the first render
  let latestRequestId = 0;

  function render(project) {
    const status = getModelStatus(project);
    setChildren(
      statusBox,
      h("p", { class: ["status", status], role: "status" }, project.error ?? t(status)),
      renderStatistics(project),
    );
    if (renderedUpdatesJson === undefined) setChildren(actions, renderModelDownloadButton(project));
    const updatesJson = JSON.stringify(project.updates);
    if (updatesJson === renderedUpdatesJson) return;
    renderedUpdatesJson = updatesJson;
    const items = project.updates
      .slice(0, MAX_UPDATES)
      .map((update, index) => renderUpdate(update, project, index === 0 ? MAX_LATEST_UPDATE_EXAMPLES : 1));
    setChildren(updateList, items.length ? items : h("li", { class: "muted" }, t("noChanges")));
  }

  async function refresh() {
    clearTimeout(pollTimer);
    const requestId = ++latestRequestId;
    const project = await getJson("project").catch((error) => {
      if (!(error instanceof ApiError) || renderedUpdatesJson === undefined) throw error;
      setChildren(statusBox, h("p", { class: "status failed", role: "status" }, error.message));
    });
    if (signal.aborted || requestId !== latestRequestId) return;
    if (project) {
      render(project);
      onProjectState(project);
    }
    const isTraining = project && getModelStatus(project) === "training";
    pollTimer = setTimeout(refresh, isTraining ? TRAINING_POLL_INTERVAL_MS : IDLE_POLL_INTERVAL_MS);
  }

  signal.addEventListener("abort", () => clearTimeout(pollTimer));
  const element = h(
    "aside",
    {},
    h("section", { class: "card" }, statusBox, actions),
    h("section", { class: "card" }, h("h2", {}, t("whatChanged")), updateList),
  );
  return { element, refresh };
}

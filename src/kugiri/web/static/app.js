// The header and the client-side router. A page is an async function of `(main, context)` that renders into `main`
// and may return a handler for keyboard shortcuts.

import { getJson, setAlert } from "./api.js";
import { h, setChildren } from "./dom.js";
import { TRANSLATIONS, language, setLanguage, t } from "./i18n.js";
import renderAnalyzePage from "./pages/analyze.js";
import renderAnnotatePage from "./pages/annotate.js";
import renderProgressPage from "./pages/progress.js";
import renderProofreadPage from "./pages/proofread.js";
import renderRecipePage from "./pages/recipe.js";
import renderSentencesPage from "./pages/sentences.js";
import { getShortcutName } from "./shortcuts.js";

// The keys are URL paths, and also the translation keys of the page titles.
const PAGE_RENDERERS = {
  analyze: renderAnalyzePage,
  proofread: renderProofreadPage,
  recipe: renderRecipePage,
  mark: renderAnnotatePage,
  sentences: renderSentencesPage,
  progress: renderProgressPage,
};
const PROJECT_ROUTES = ["mark", "sentences", "progress"];

let serverInfo; // the response of /api/about
let pageController; // aborted when the user navigates away from the current page
let shortcutHandler;

function navigate(url) {
  history.pushState(null, "", url);
  return renderCurrentRoute();
}

function renderHeader(currentRoute) {
  function changeLanguage(event) {
    setLanguage(event.target.value);
    renderCurrentRoute();
  }
  const links = Object.keys(PAGE_RENDERERS).map((route) =>
    h("a", { href: `/${route}`, "aria-current": route === currentRoute && "page" }, t(route)),
  );
  const languageOptions = Object.entries(TRANSLATIONS).map(([code, strings]) =>
    h("option", { value: code, selected: code === language }, strings.name),
  );
  document.documentElement.lang = language;
  document.title = `${t(currentRoute)} · Kugiri`;
  setChildren(
    document.querySelector("header"),
    h("a", { class: "brand", href: "/" }, h("img", { src: "/static/icon.svg", alt: "" }), "Kugiri"),
    h("nav", {}, links),
    h("select", { "aria-label": t("language"), id: "language", onchange: changeLanguage }, languageOptions),
  );
}

function renderNoProjectNotice() {
  const command = h("code", {}, "kugiri annotate my-project -m zh --text raw.txt");
  return h("section", { class: "card empty" }, h("h1", {}, t("noProject")), h("p", {}, t("noProjectHelp")), command);
}

async function renderCurrentRoute() {
  pageController?.abort();
  pageController = new AbortController();
  const { signal } = pageController;
  shortcutHandler = null;
  setAlert(null);
  serverInfo ??= await getJson("about");
  const route = location.pathname.slice(1) || (serverInfo.project ? "mark" : "analyze");
  const main = h("main", { class: route });
  document.querySelector("main").replaceWith(main);
  renderHeader(route);
  if (PROJECT_ROUTES.includes(route) && !serverInfo.project) {
    setChildren(main, renderNoProjectNotice());
    return;
  }
  const searchParams = new URLSearchParams(location.search);
  const handler = await PAGE_RENDERERS[route](main, { serverInfo, navigate, signal, searchParams });
  if (!signal.aborted) shortcutHandler = handler;
}

addEventListener("popstate", renderCurrentRoute);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    navigate(link.getAttribute("href"));
  }
});
addEventListener("keydown", (event) => {
  const key = getShortcutName(event);
  if (key && shortcutHandler?.(key)) event.preventDefault();
});
renderCurrentRoute();

// The client of the JSON API. A failed request that no caller handles is displayed in the alert box.

import { t } from "./i18n.js";

const OBJECT_URL_LIFETIME_MS = 60_000;

export class ApiError extends Error {}

// Moves the access token from the URL fragment, which is never sent to a server, to localStorage.
function storeTokenFromUrl() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return Boolean(token);
}

export function generateId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A null `message` hides the alert box.
export function setAlert(message) {
  const alertBox = document.getElementById("alert");
  alertBox.hidden = !message;
  alertBox.textContent = message ?? "";
}

async function sendRequest(path, query, options = {}) {
  const token = localStorage.getItem("token");
  const headers = { "content-type": "application/json" };
  if (token) headers.authorization = `Bearer ${token}`;
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { headers, ...options }).catch(() => {
    throw new ApiError(t("offline"));
  });
  if (response.status === 401) throw new ApiError(t("tokenRequired"));
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new ApiError(body.error ?? response.statusText);
  }
  return response;
}

export async function getJson(path, query) {
  const response = await sendRequest(path, query);
  return response.json();
}

// With `keepalive`, the request continues after the page is unloaded.
export async function postJson(path, body, { keepalive = false } = {}) {
  const response = await sendRequest(path, {}, { method: "POST", body: JSON.stringify(body), keepalive });
  setAlert(null);
  return response.json();
}

export async function downloadFile(path, query, fileName) {
  const response = await sendRequest(path, query);
  saveBlob(await response.blob(), fileName);
}

export function saveBlob(blob, fileName) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
}

storeTokenFromUrl();
addEventListener("hashchange", () => {
  if (storeTokenFromUrl()) location.reload();
});
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ApiError) {
    event.preventDefault();
    setAlert(event.reason.message);
  }
});

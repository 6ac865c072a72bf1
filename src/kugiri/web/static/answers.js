// Submitting and undoing answers.

import { getJson, postJson } from "./api.js";

const MAX_UNDO_STACK_SIZE = 500;

export const getAuthor = (serverInfo) => localStorage.getItem("author") || serverInfo.author;

// The undo stack holds the ids of the answers of this browser tab, and persists across a reload.
function readUndoStack(serverInfo) {
  return JSON.parse(sessionStorage.getItem(`undoStack ${serverInfo.project}`) ?? "[]");
}

function writeUndoStack(serverInfo, answerIds) {
  sessionStorage.setItem(`undoStack ${serverInfo.project}`, JSON.stringify(answerIds.slice(-MAX_UNDO_STACK_SIZE)));
}

export async function postAnswer(serverInfo, answer, requestOptions) {
  await postJson("project/answers", { ...answer, author: getAuthor(serverInfo) }, requestOptions);
  writeUndoStack(serverInfo, [...new Set([...readUndoStack(serverInfo), answer.id])]);
}

async function findLastAnswerId(serverInfo) {
  const { recent } = await getJson("project");
  return recent.find((answer) => answer.author === getAuthor(serverInfo))?.id;
}

// Undoes the last answer of this tab or, if its undo stack is empty, of this author.
// Returns the response of /api/project/undo, or undefined if there is nothing to undo.
export async function undoLastAnswer(serverInfo) {
  const id = readUndoStack(serverInfo).at(-1) ?? (await findLastAnswerId(serverInfo));
  if (!id) return undefined;
  const response = await postJson("project/undo", { id });
  writeUndoStack(serverInfo, readUndoStack(serverInfo).slice(0, -1));
  return response;
}

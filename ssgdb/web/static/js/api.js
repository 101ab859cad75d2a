// Calls to the server, with the token that the printed address brought.

import { el } from "./dom.js";
import { emit } from "./events.js";

let session = null;

/** Keep the token from the address, and take it out of sight and out of the history. */
export function takeToken(address) {
  const token = new URLSearchParams(address.split("#")[1]).get("token");
  if (!token) return false;
  localStorage.token = token.replace(/[^!-~]/g, ""); // or it could not be sent as a header
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

export async function openSession() {
  session = await get("session");
}

function route(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  return `api/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

async function call(method, address, body, signal) {
  const isFile = body instanceof Blob;
  const headers = {
    authorization: `Bearer ${localStorage.token}`,
    "content-type": isFile ? "application/octet-stream" : "application/json",
  };
  let response;
  try {
    response = await fetch(address, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server doesn't answer. Is `ssgdb serve` still running?");
  }
  if (response.ok) return response;
  if (response.status === 401) emit("locked");
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The server failed with status ${response.status}. Its terminal says why.`);
}

export async function get(path, parameters) {
  return (await call("GET", route(path, parameters))).json();
}

export async function send(method, path, body, signal) {
  const response = await call(method, route(path), body, signal);
  return response.status === 204 ? null : response.json();
}

const LARGEST_UPLOAD = 32;

export async function sendFile(path, file) {
  if (file.size > LARGEST_UPLOAD * 2 ** 20)
    throw new Error(`${file.name} is over ${LARGEST_UPLOAD} MB. Shrink it first.`);
  return send("POST", path, file);
}

/** Save an answer as a file, under the name that the server gives it. */
export async function download(path, { parameters, body }) {
  const response = await call(body ? "POST" : "GET", route(path, parameters), body);
  const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function mediaAddress(kind, parameters) {
  return route(`media/${kind}`, { ...parameters, key: session.key });
}

/** The picture of a shot's keyframe nearest to a time, or of its middle one; null if it has none. */
export function keyframeAddress(shot, time) {
  if (shot.middle === null) return null;
  const gaps = shot.keyframes.map((each) => Math.abs(each - time));
  const number = time == null ? shot.middle : gaps.indexOf(Math.min(...gaps));
  return mediaAddress("keyframe", { shot: shot.name, number, version: `${session.collection}.${shot.id}` });
}

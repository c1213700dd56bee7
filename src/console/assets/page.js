// The server renders everything. These files, served as one script, send forms and keep the page current.
// This one has what the others share: fetching, storage, the toast and the dialog.
// biome-ignore lint/suspicious/noRedundantUseStrict: this is loaded as a classic script.
"use strict";

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @returns {HTMLDialogElement} */
const sheet = () => /** @type {HTMLDialogElement} */ (byId("sheet"));
/** @param {string} html @returns {Document} */
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
/** @param {Element} element @param {string} html @returns {void} */
const fill = (element, html) => element.replaceChildren(...parse(html).body.childNodes);
/** A read gives up in the end, so that one that hangs can't hold up the next. @param {string} url @returns {Promise<Response>} */
const get = (url) => fetch(url, { headers: { "x-fragment": "1" }, signal: AbortSignal.timeout(60_000) });
/** @param {string} text @returns {string} */
const refusal = (text) => `<p class="refusal">${text}</p>`;
const NO_ANSWER = "The server did not answer.";

/** @param {string} url @param {FormData | URLSearchParams} body @param {HTMLProgressElement} [bar] @returns {Promise<XMLHttpRequest>} */
function post(url, body, bar) {
  // Only XMLHttpRequest tells how far an upload has got.
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => {
      if (bar && event.loaded < event.total) bar.value = event.loaded / event.total;
      else bar?.removeAttribute("value");
    };
    request.onloadend = () => resolve(request);
    request.open("POST", url);
    request.timeout = body instanceof FormData ? 0 : 60_000;
    request.send(body);
  });
}

/** Uses the browser's storage, which it may have none of, or refuse. @template T @param {() => T} use @returns {T | null} */
function ifStored(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

let toastTimer = 0;

/** @param {string} html @returns {void} */
function toast(html) {
  const box = byId("toast");
  fill(box, html);
  box.scrollTop = 0;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), Math.min(20_000, 5000 + 45 * (box.textContent ?? "").length));
}

/** Shows an answer in the dialog, if it is made for that. @param {string} html @returns {boolean} */
function openSheet(html) {
  const body = parse(html).getElementById("sheet-body");
  if (!body) return false;
  const close = Object.assign(document.createElement("button"), { type: "button", className: "quiet close", textContent: "Close" });
  close.onclick = () => sheet().close();
  byId("toast").replaceChildren();
  sheet().replaceChildren(body, close);
  sheet().showModal();
  sheet().scrollTop = 0;
  wake(body);
  return true;
}

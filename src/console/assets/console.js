// @ts-check
// The server renders everything. This sends forms without leaving the page, and keeps the page current.
// biome-ignore lint/suspicious/noRedundantUseStrict: this is loaded as a classic script.
"use strict";

const root = document.documentElement;
root.dataset.scheme = localStorage.getItem("scheme") ?? "";

/** @param {string} id @returns {HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @returns {HTMLDialogElement} */
const sheet = () => /** @type {HTMLDialogElement} */ (byId("sheet"));
/** @param {string} html @returns {Document} */
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
/** @param {Element} element @param {string} html @returns {void} */
const fill = (element, html) => element.replaceChildren(...parse(html).body.childNodes);
/** @param {string} url @returns {Promise<Response>} */
const get = (url) => fetch(url, { headers: { "x-fragment": "1" } });
/** @param {string} text @returns {string} */
const refusal = (text) => `<p class="refusal">${text}</p>`;
const NO_ANSWER = refusal("The server did not answer. Send it again: it will not be done twice.");

/** The markup that each region last came with, so that an unchanged one is left alone. @type {Map<string, string>} */
const served = new Map();
let toastTimer = 0;

/** @param {string} html @returns {void} */
function toast(html) {
  const box = byId("toast");
  fill(box, html);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 5000 + 45 * (box.textContent ?? "").length);
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} [button] @returns {FormData | URLSearchParams} */
function bodyOf(form, button) {
  const data = new FormData(form, button);
  // The id stays the same until the server has answered, so a second try is the same request.
  form.dataset.request ??= [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16)).join("-");
  data.set("request", form.dataset.request);
  const file = data.get("file");
  if (file === null) return new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  data.delete("file");
  data.append("file", file);
  return data;
}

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
    request.send(body);
  });
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const outcome = form.querySelector(".outcome");
  /** @param {string} html @returns {void} */
  const say = (html) => (outcome ? fill(outcome, html) : toast(html));
  // What is sent must be what was previewed.
  await previews.get(form)?.settle();
  const body = bodyOf(form, button);
  const bar = document.createElement("progress");
  bar.ariaLabel = "Working";
  outcome?.replaceChildren(...(body instanceof FormData ? [bar] : []));
  const answer = await post(form.getAttribute("action") ?? "", body, bar);
  const next = answer.getResponseHeader("x-next");
  if (next) {
    for (const field of draftFields(form)) sessionStorage.removeItem(draftKey(field));
    return location.assign(next);
  }
  form.ariaBusy = null;
  if (answer.status === 0 || (answer.status > 500 && !answer.responseText.includes("refusal"))) return say(NO_ANSWER);
  if (answer.status < 500) delete form.dataset.request;
  if (answer.status !== 200) {
    say(answer.responseText);
    outcome?.scrollIntoView({ block: "nearest" });
    return refresh();
  }
  if ("keep" in form.dataset) return say(answer.responseText);
  form.reset();
  delete form.dataset.dirty;
  sheet().close();
  if (!openSheet(answer.responseText)) toast(answer.responseText);
  await refresh(form);
}

/** @param {string} html @returns {boolean} */
function openSheet(html) {
  const body = parse(html).getElementById("sheet-body");
  if (!body) return false;
  const close = Object.assign(document.createElement("button"), { type: "button", className: "quiet close", textContent: "Close" });
  close.onclick = () => sheet().close();
  sheet().replaceChildren(body, close);
  sheet().showModal();
  wake(body);
  return true;
}

/** @type {WeakMap<HTMLFormElement, {ask: () => void, settle: () => Promise<void>}>} */
const previews = new WeakMap();

/** Shows a preview, and copies its numbers beside the terms. Someone may be typing a face into it.
 * @param {HTMLFormElement} form @param {Element} target @param {string} html @returns {void} */
function showPreview(form, target, html) {
  const typing = target.contains(document.activeElement) ? /** @type {HTMLInputElement} */ (document.activeElement) : null;
  const typed = typing?.value ?? "";
  fill(target, html);
  const twin = [...target.querySelectorAll("input")].find((input) => input.name === typing?.name);
  if (twin) {
    twin.focus({ preventScroll: true });
    twin.value = typed;
    twin.setSelectionRange(typed.length, typed.length);
  }
  const numbers = new Map([...target.querySelectorAll("[data-into]")].map((span) => [span.getAttribute("data-into"), span.textContent]));
  const otherwise = target.querySelector("[data-otherwise]")?.getAttribute("data-otherwise") ?? "";
  for (const cell of form.querySelectorAll("[data-after]")) cell.textContent = numbers.get(cell.getAttribute("data-after")) ?? otherwise;
}

/** A ruling's words outlast a visit to another command's page. @param {HTMLFormElement} form @returns {HTMLTextAreaElement[]} */
const draftFields = (form) => ("draft" in form.dataset ? [...form.querySelectorAll("textarea")].filter((field) => "quiet" in field.dataset) : []);
/** @param {HTMLTextAreaElement} field @returns {string} */
const draftKey = (field) => `${field.form?.dataset.draft} ${field.name}`;

/** Keeps a form's odds, or its before and after, in step with its fields. @param {HTMLFormElement} form @returns {void} */
function watch(form) {
  let timer = 0;
  let latest = Promise.resolve();
  /** @returns {void} */
  const run = () => {
    timer = 0;
    latest = latest.then(async () => {
      const answer = await post(form.dataset.preview ?? "", bodyOf(form));
      const target = form.querySelector(".preview");
      if (target && answer.status !== 0) showPreview(form, target, answer.responseText);
    });
  };
  previews.set(form, {
    ask() {
      clearTimeout(timer);
      timer = setTimeout(run, 150);
    },
    settle() {
      clearTimeout(timer);
      if (timer) run();
      return latest;
    },
  });
  run();
}

/** Starts what newly placed markup asks for. @param {ParentNode} part @returns {void} */
function wake(part) {
  for (const form of part.querySelectorAll("form")) {
    if (form.dataset.preview) watch(form);
    for (const field of draftFields(form)) field.value ||= sessionStorage.getItem(draftKey(field)) ?? "";
  }
  for (const input of part.querySelectorAll("input")) if ("link" in input.dataset) input.value = new URL(input.value, location.origin).href;
  for (const slot of part.querySelectorAll("[data-load]")) {
    get(slot.getAttribute("data-load") ?? "").then((answer) => answer.text()).then((html) => fill(slot, html), () => fill(slot, refusal("The server did not answer.")));
  }
}

/** @param {Element} region @param {Element} fresh @returns {void} */
function swap(region, fresh) {
  const controls = "a, button, input, select, summary, textarea";
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const opened = [...region.querySelectorAll("details")].map((details) => details.open);
  const place = focused ? [...region.querySelectorAll(controls)].indexOf(focused) : -1;
  region.replaceWith(fresh);
  for (const [at, details] of fresh.querySelectorAll("details").entries()) details.open ||= opened[at] ?? false;
  wake(fresh);
  if (!focused) return;
  const all = [...fresh.querySelectorAll(controls)];
  const twin = [all[place], ...all].find((other) => other?.tagName === focused.tagName && other.textContent === focused.textContent) ?? all[place];
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

let refreshing = Promise.resolve();
let isRefreshWaiting = false;

/** Fetches the page again, and swaps each region that changed, unless someone is typing in it.
 * @param {HTMLFormElement} [sent] @returns {Promise<void>} */
function refresh(sent) {
  if (sent) previews.get(sent)?.ask();
  if (isRefreshWaiting) return refreshing;
  isRefreshWaiting = true;
  refreshing = refreshing.then(async () => {
    isRefreshWaiting = false;
    const answer = await get(location.href).catch(() => null);
    if (answer?.status === 401) return location.assign("/sign-in");
    const html = answer?.ok ? await answer.text().catch(() => "") : "";
    for (const fresh of parse(html).querySelectorAll("[data-region]")) {
      const region = document.getElementById(fresh.id);
      if (!region || served.get(fresh.id) === fresh.outerHTML || region.querySelector("form[data-dirty], form[aria-busy]")) continue;
      served.set(fresh.id, fresh.outerHTML);
      swap(region, fresh);
    }
  });
  return refreshing;
}

/** A hidden tab lets go of its stream, since a browser allows a site only a few. @param {string} url @returns {void} */
function follow(url) {
  /** @type {EventSource | undefined} */
  let source;
  /** @returns {void} */
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(url);
    source.onopen = () => (byId("offline").hidden = true);
    source.onmessage = () => {
      refresh();
      for (const form of document.forms) if (form.ariaBusy !== "true") previews.get(form)?.ask();
    };
    source.onerror = () => {
      byId("offline").hidden = false;
      if (source?.readyState === EventSource.CLOSED) refresh().then(() => setTimeout(connect, 2000));
    };
  };
  document.addEventListener("visibilitychange", connect);
  addEventListener("pagehide", () => source?.close());
  connect();
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(form, event.submitter);
});

document.addEventListener("click", async (event) => {
  const target = /** @type {Element} */ (event.target).closest("a, button, #toast");
  if (!(target instanceof HTMLElement)) return;
  // The second click of a double click may land on a button that has just been drawn anew.
  if (event.detail > 1) return event.preventDefault();
  if (target.id === "toast") target.replaceChildren();
  if ("theme" in target.dataset) {
    const isDark = root.dataset.scheme ? root.dataset.scheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.scheme = isDark ? "light" : "dark";
    localStorage.setItem("scheme", root.dataset.scheme);
  }
  if ("copy" in target.dataset) {
    const input = target.parentElement?.querySelector("input");
    input?.select();
    navigator.clipboard?.writeText(input?.value ?? "").then(() => (target.textContent = "Copied"), () => {});
  }
  if ("sheet" in target.dataset && target instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const html = await get(target.href).then((answer) => answer.text(), () => refusal("The server did not answer."));
    if (!openSheet(html)) toast(html);
  }
});

/** Fills a long menu with what matches its search box. @param {HTMLInputElement} box @returns {Promise<void>} */
async function search(box) {
  const typed = box.value;
  const html = await get(`${box.dataset.find}&find=${encodeURIComponent(typed)}`).then((answer) => answer.text(), () => "");
  const options = parse(html).querySelectorAll("option");
  const menu = box.nextElementSibling;
  if (box.value !== typed || options.length === 0 || !menu) return;
  menu.replaceChildren(...options);
  menu.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("input", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.dataset.find) return void search(field);
  if (!field.form) return;
  field.form.dataset.dirty = "";
  for (const words of draftFields(field.form)) sessionStorage.setItem(draftKey(words), words.value);
  if (!("quiet" in field.dataset)) previews.get(field.form)?.ask();
  if (field.type === "range") field.form.querySelector("output")?.replaceChildren(`#${field.value}`);
});

document.addEventListener("pointerup", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.type === "range" && field.form && "dirty" in field.form.dataset) field.form.requestSubmit();
});

/** A sign-in link has its code in the fragment, which leaves the address bar before it is used. @returns {void} */
function useLink() {
  const form = document.getElementById("sign-in");
  const input = form?.querySelector("input");
  if (!(form instanceof HTMLFormElement) || !input || location.hash.length < 20) return;
  input.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  send(form, null);
  form.addEventListener("focusin", () => (input.value = ""), { once: true });
}

addEventListener("hashchange", useLink);
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("DOMContentLoaded", () => {
  for (const region of document.querySelectorAll("[data-region]")) served.set(region.id, region.outerHTML);
  wake(document);
  useLink();
  if (document.body.dataset.live) follow(document.body.dataset.live);
});

// What happens while a form is filled in: previews, drafts and searches.

/** @type {WeakMap<HTMLFormElement, {ask: () => void, settle: () => Promise<void>}>} */
const previews = new WeakMap();
const DRAFT = "draft ";

/** A form's fields, with its file last. @param {HTMLFormElement} form @param {HTMLElement | null} [button] @returns {FormData | URLSearchParams} */
function bodyOf(form, button) {
  const data = new FormData(form, button);
  data.set("request", [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16)).join("-"));
  const file = data.get("file");
  if (file === null) return new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));
  data.delete("file");
  data.append("file", file);
  return data;
}

/** Shows a preview, and copies its numbers beside the terms. Someone may be typing a face into it.
 * @param {HTMLFormElement} form @param {Element} target @param {string} html @returns {void} */
function showPreview(form, target, html) {
  const typing = target.contains(document.activeElement) ? /** @type {HTMLInputElement} */ (document.activeElement) : null;
  const typed = typing?.value ?? "";
  const ownDice = target.querySelectorAll(".new-roll");
  fill(target, html);
  // A preview that failed must not lose the faces that were typed into the last one.
  if (!target.querySelector("[name=previewed]")) target.append(...ownDice);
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
const draftKey = (field) => `${DRAFT}${field.form?.dataset.draft} ${field.name}`;

/** Leaving the ruling screen gives its words up. @returns {void} */
function forgetDrafts() {
  if (document.querySelector("form[data-draft]")) return;
  ifStored(() => {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith(DRAFT)) sessionStorage.removeItem(key);
  });
}

/** Keeps a form's stakes and odds, or its before and after, in step with its fields. @param {HTMLFormElement} form @returns {void} */
function watch(form) {
  let timer = 0;
  let latest = Promise.resolve();
  /** @returns {void} */
  const run = () => {
    timer = 0;
    latest = latest.then(async () => {
      const answer = await post(form.dataset.preview ?? "", bodyOf(form));
      const target = form.querySelector(".preview");
      if (target) showPreview(form, target, answer.status === 0 ? refusal(`${NO_ANSWER} There is no preview.`) : answer.responseText);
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

/** Starts what newly placed markup asks for. @param {Element} part @returns {void} */
function wake(part) {
  for (const form of part instanceof HTMLFormElement ? [part] : part.querySelectorAll("form")) {
    if (form.dataset.preview) watch(form);
    for (const field of draftFields(form)) field.value ||= ifStored(() => sessionStorage.getItem(draftKey(field))) ?? "";
  }
  for (const slot of part.querySelectorAll("[data-load]")) {
    get(slot.getAttribute("data-load") ?? "").then((answer) => answer.text()).then((html) => fill(slot, html), () => fill(slot, refusal(NO_ANSWER)));
  }
}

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
  byId("toast").replaceChildren();
  if (field.dataset.find) return void search(field);
  if (!field.form) return;
  field.dataset.dirty = "";
  for (const words of draftFields(field.form)) ifStored(() => sessionStorage.setItem(draftKey(words), words.value));
  if (!("quiet" in field.dataset)) previews.get(field.form)?.ask();
  if (field.type === "range") field.form.querySelector("output")?.replaceChildren(`#${field.value}`);
});

// Enter in a field of a ruling asks for its preview. Only the button commits.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || !(field instanceof HTMLInputElement) || !field.form || !("draft" in field.form.dataset)) return;
  event.preventDefault();
  previews.get(field.form)?.ask();
});

document.addEventListener("pointerup", (event) => {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (field.type === "range" && "dirty" in field.dataset) field.form?.requestSubmit();
});

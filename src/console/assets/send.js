// Sending a form without leaving the page, and never running one twice by mistake.

/** Requests that got no answer, by what they asked for. Asking again sends the very same one.
 * @type {Map<string, FormData | URLSearchParams>} */
const unanswered = new Map();
/** The page fills these in, and may have changed them since, because of that very request. */
const NOT_ASKED = ["request", "expected", "was"];

/** @param {string} url @param {FormData | URLSearchParams} body @returns {string} */
function askedFor(url, body) {
  const fields = [...body].filter(([name, value]) => value !== "" && !NOT_ASKED.includes(name));
  return JSON.stringify([url, fields.map(([name, value]) => [name, value instanceof File ? [value.name, value.size, value.lastModified] : value]).sort()]);
}

/** Empties a form, but for whom it is about. @param {HTMLFormElement} form @returns {void} */
function clear(form) {
  const pair = form.querySelector("select[name=pair]");
  const chosen = pair instanceof HTMLSelectElement ? pair.value : "";
  form.reset();
  for (const field of form.querySelectorAll("[data-dirty]")) field.removeAttribute("data-dirty");
  if (pair instanceof HTMLSelectElement) {
    choose(pair, chosen);
    pair.dataset.dirty = "";
  }
}

/** @param {HTMLFormElement} form @param {HTMLElement | null} button @returns {Promise<void>} */
async function send(form, button) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const url = form.getAttribute("action") ?? "";
  const outcome = form.querySelector(".outcome");
  /** @param {string} html @returns {void} */
  const say = (html) => {
    if (!outcome?.isConnected) return toast(html);
    fill(outcome, html);
    outcome.scrollIntoView({ block: "nearest" });
  };
  // A ruling goes with the preview that is on the screen now, and the server refuses it if that is of another change.
  const asOnScreen = "draft" in form.dataset ? bodyOf(form, button) : null;
  await previews.get(form)?.settle();
  const filled = asOnScreen ?? bodyOf(form, button);
  const asked = askedFor(url, filled);
  const body = unanswered.get(asked) ?? filled;
  const bar = document.createElement("progress");
  bar.ariaLabel = "Working";
  outcome?.replaceChildren(...(body instanceof FormData ? [bar] : []));
  const answer = await post(url, body, bar);
  const next = answer.getResponseHeader("x-next");
  if (next) {
    for (const field of draftFields(form)) ifStored(() => sessionStorage.removeItem(draftKey(field)));
    // A sign-in link is not kept in the history.
    return url === "/sign-in" ? location.replace(next) : location.assign(next);
  }
  form.ariaBusy = null;
  if (answer.status === 0 || answer.status >= 500) {
    unanswered.set(asked, body);
    const advice = "mayRepeat" in form.dataset || url === "/sign-in" ? "Try again." : "Send it again: it will not be done twice.";
    return say(answer.responseText.includes('class="refusal"') ? answer.responseText : refusal(`${NO_ANSWER} ${advice}`));
  }
  if (answer.status !== 200) {
    // Being told to slow down says nothing of the first try.
    if (answer.status !== 429) unanswered.delete(asked);
    say(answer.responseText);
    previews.get(form)?.ask();
    return refresh();
  }
  // Play has moved on, so the same tap is now meant anew.
  unanswered.clear();
  if ("keep" in form.dataset) return say(answer.responseText);
  clear(form);
  sheet().close();
  if (!openSheet(answer.responseText)) toast(answer.responseText);
  await refresh();
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(form, event.submitter);
});

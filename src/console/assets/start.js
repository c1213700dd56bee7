// Taps, the colour scheme, sign-in links, and what a page does once it has loaded.

const root = document.documentElement;
root.dataset.scheme = ifStored(() => localStorage.getItem("scheme")) ?? "";

/** @returns {void} */
function switchScheme() {
  const isDark = root.dataset.scheme ? root.dataset.scheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const scheme = isDark ? "light" : "dark";
  root.dataset.scheme = scheme;
  ifStored(() => localStorage.setItem("scheme", scheme));
}

document.addEventListener("click", async (event) => {
  const target = /** @type {Element} */ (event.target).closest("a, button, #toast");
  if (!(target instanceof HTMLElement)) return;
  // The second click of a double click may land on a button that has just been drawn anew.
  if (event.detail > 1) return event.preventDefault();
  if (target.id === "toast") target.replaceChildren();
  if ("theme" in target.dataset) switchScheme();
  if ("look" in target.dataset) lookAtLink();
  if ("copy" in target.dataset) {
    const input = target.parentElement?.querySelector("input");
    input?.select();
    navigator.clipboard?.writeText(input?.value ?? "").then(() => (target.textContent = "Copied"), () => {});
  }
  if ("sheet" in target.dataset && target instanceof HTMLAnchorElement && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const html = await get(target.href).then((answer) => answer.text(), () => refusal(NO_ANSWER));
    if (!openSheet(html)) toast(html);
  }
});

/** A link's code stays in the address until it has been used, so a reload loses nothing. @returns {Promise<void>} */
async function lookAtLink() {
  const offer = document.getElementById("link");
  if (!offer || location.hash.length < 20) return;
  byId("sign-in").hidden = true;
  const answer = await post("/sign-in/look", new URLSearchParams({ secret: location.hash.slice(1) }));
  const next = answer.getResponseHeader("x-next");
  if (next) return location.replace(next);
  const again = `${refusal(`${NO_ANSWER} The link is not used up.`)}<button class="primary" data-look>Try again</button>`;
  fill(offer, answer.status === 200 ? answer.responseText : again);
}

addEventListener("hashchange", lookAtLink);
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("DOMContentLoaded", () => {
  for (const region of document.querySelectorAll("[data-region]")) served.set(region.id, region.outerHTML);
  forgetDrafts();
  wake(document.body);
  lookAtLink();
  const { live, poll } = document.body.dataset;
  if (live && poll) follow(live, poll);
});

// Bringing a part of the page up to date where it stands, so that what is typed, chosen, opened or focused stays so.

/** The script fills these, and the server's copy is empty. */
const OWN_CONTENT = ".outcome, .preview, [data-load]";
const OWN_ATTRIBUTES = ["open", "aria-busy", "data-dirty"];

/** What makes two nodes the same thing, before and after. @param {Node} node @returns {string} */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const control = node.matches(".field, label") ? node.querySelector("[name]") : node;
  const marks = [node.tagName, node.id, node.classList[0], control?.getAttribute("name"), node.getAttribute("action")];
  if (control?.matches("option, [type=radio], [type=checkbox], button")) marks.push(control.getAttribute("value"));
  if (node.matches("form")) marks.push(node.querySelector("[name=command]")?.getAttribute("value"));
  // A link or a button never turns into another under a finger.
  if (node.matches("form.inline")) marks.push(...[...node.querySelectorAll("input:not([name=expected])")].map((input) => input.getAttribute("value")));
  if (node.matches("a, li")) marks.push((node.querySelector("a") ?? node).getAttribute("href"));
  return marks.join(" ");
}

/** @param {Element} old @param {Element} fresh @returns {void} */
function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes].map((node) => ({ node, key: identity(node) }));
  /** @type {Map<string, ChildNode[]>} */
  const twins = new Map(wanted.map(({ key }) => [key, []]));
  for (const node of [...old.childNodes]) twins.get(identity(node))?.push(node) ?? node.remove();
  let place = old.firstChild;
  for (const { node, key } of wanted) {
    const twin = twins.get(key)?.shift();
    if (twin && twin === place) place = twin.nextSibling;
    else old.insertBefore(twin ?? node, place);
    if (twin instanceof Element && node instanceof Element) morph(twin, node);
    else if (twin) twin.nodeValue = node.nodeValue;
    else if (node instanceof Element) wake(node);
  }
  for (const unused of [...twins.values()].flat()) unused.remove();
}

/** A menu never moves to another choice by itself. @param {HTMLSelectElement} menu @param {Element} fresh @returns {void} */
function morphMenu(menu, fresh) {
  const searchBox = menu.previousElementSibling;
  if (searchBox instanceof HTMLInputElement && searchBox.value) return;
  const chosen = menu.value;
  morphChildren(menu, fresh);
  if ("dirty" in menu.dataset || (menu.name === "pair" && menu.form?.querySelector("[data-dirty]"))) choose(menu, chosen);
}

/** @param {HTMLSelectElement} menu @param {string} value @returns {void} */
function choose(menu, value) {
  menu.value = value;
  if (menu.selectedIndex >= 0) return;
  menu.prepend(new Option("Choose…", ""));
  menu.selectedIndex = 0;
}

/** A browser keeps what was typed in a field when its attributes change. @param {Element} old @param {Element} fresh @returns {void} */
function morph(old, fresh) {
  if (old.matches(OWN_CONTENT)) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && !OWN_ATTRIBUTES.includes(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old instanceof HTMLSelectElement) morphMenu(old, fresh);
  else morphChildren(old, fresh);
}

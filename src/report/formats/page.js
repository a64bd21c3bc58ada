// Searches and filters the entries that are already in the page.
"use strict";

/**
 * @param {ParentNode} within
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const all = (within, selector) => Array.from(within.querySelectorAll(selector));

/** @type {(id: string) => HTMLInputElement} */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {(elements: HTMLElement[]) => string} */
const textOf = (elements) => elements.map((element) => element.textContent).join("\n").toLowerCase();

/** @type {Map<HTMLElement, {own: string, members: [HTMLElement, string][]}>} */
const index = new Map();

/**
 * Shows or hides an entry. A folded one matches if its lines do, or any one of its objects.
 * @param {HTMLElement} entry
 * @param {HTMLElement} group
 * @param {string[]} words
 * @returns {boolean}
 */
function search(entry, group, words) {
  let known = index.get(entry);
  if (!known) {
    const items = all(entry, "li");
    const about = items.length ? [] : [...all(group, "h3"), ...all(entry, "summary")];
    known = { own: textOf([...about, ...all(entry, "pre")]), members: items.map((item) => [item, textOf([item])]) };
    index.set(entry, known);
  }
  const { own, members } = known;
  const missing = words.filter((word) => !own.includes(word));
  members.forEach(([item, text]) => (item.hidden = !missing.every((word) => text.includes(word))));
  all(entry, ".members").forEach((list) => list.toggleAttribute("open", missing.length > 0));
  return missing.length === 0 || members.some(([item]) => !item.hidden);
}

/** @returns {void} */
function filter() {
  const [text, environment, action, risk] = ["search", "environment", "action", "risk"].map((id) => control(id).value);
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  let [shown, total] = [0, 0];
  for (const item of all(document, "#risks li")) {
    item.hidden = environment !== "" && !(item.dataset.environments ?? "").split(" ").includes(environment);
  }
  for (const section of all(document, ".environment")) {
    section.hidden = environment !== "" && section.dataset.name !== environment;
    for (const group of all(section, ".group")) {
      const before = shown;
      for (const entry of all(group, ".entry")) {
        const hasAction = action === "" || entry.dataset.action === action;
        const hasRisk = risk === "" || (entry.dataset.risks ?? "").split(" ").includes(risk);
        entry.hidden = section.hidden || !hasAction || !hasRisk || !search(entry, group, words);
        shown += entry.hidden ? 0 : 1;
        total += 1;
      }
      group.hidden = shown === before;
    }
  }
  control("shown").value = `${shown.toLocaleString("en")} of ${total.toLocaleString("en")} entries`;
}

all(document, "input, select").forEach((element) => element.addEventListener("input", filter));

/** Runs in the browser: the search, and the confirmation before a change. It writes text, never markup. */
export const SCRIPT = `
const byId = (id) => document.getElementById(id);
const search = byId("search");
const dialog = document.querySelector("dialog");
const cards = [...document.querySelectorAll("[data-search]")];
const fold = (text) => text.normalize().toLowerCase();

function filter() {
  const words = fold(search.value).split(/\\s+/);
  for (const card of cards) card.hidden = !words.every((word) => fold(card.dataset.search).includes(word));
  byId("no-match").hidden = cards.length === 0 || cards.some((card) => !card.hidden);
  const url = new URL(location);
  url.searchParams.delete("changed");
  if (search.value) url.searchParams.set("q", search.value);
  else url.searchParams.delete("q");
  history.replaceState(null, "", url);
}
search.addEventListener("input", filter);
filter();

byId("refresh").addEventListener("click", () => location.replace(location.pathname + location.search));

addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target.matches("input")) return;
  event.preventDefault();
  search.focus();
});

addEventListener("click", ({ target }) => {
  if (!target.dataset?.fields) return;
  byId("question").textContent = target.getAttribute("aria-label") + "?";
  byId("effect").textContent = target.dataset.effect;
  byId("confirm").textContent = target.textContent;
  byId("confirm").className = "primary " + target.className;
  const inputs = Object.entries(JSON.parse(target.dataset.fields)).map(([name, value]) =>
    Object.assign(document.createElement("input"), { type: "hidden", name, value }),
  );
  byId("fields").replaceChildren(...inputs);
  dialog.showModal();
});
`;

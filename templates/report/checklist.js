const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filters = document.querySelector("#filters");
const workers = all(".worker");

// One entry per item, so that two open tabs cannot overwrite each other's ticks.
const storageKey = (box) => `oban2ojs/${document.body.dataset.application}/${box.dataset.key}`;

function restoreTicks() {
  for (const box of all("[data-key]:enabled")) {
    const stored = localStorage.getItem(storageKey(box));
    box.checked = stored === null ? box.defaultChecked : stored === "done";
  }
}

function saveTick(box) {
  if (box.checked === box.defaultChecked) localStorage.removeItem(storageKey(box));
  else localStorage.setItem(storageKey(box), box.checked ? "done" : "open");
}

function measure(meter, within, suffix = "") {
  const boxes = all("[data-key]", within);
  const done = boxes.filter((box) => box.checked).length;
  Object.assign(meter.querySelector("progress"), { max: boxes.length, value: done });
  meter.querySelector("span").textContent = `${done} of ${boxes.length}${suffix}`;
  meter.hidden = boxes.length === 0;
  within.dataset.steps = done === boxes.length ? "done" : "open";
}

function showProgress() {
  measure(document.querySelector("#total"), document.body, " done");
  for (const card of all("details")) measure(card.querySelector(".meter"), card);
}

function applyFilters() {
  const { search, state, risk, queue, shown } = filters.elements;
  const allows = (select, ...values) => !select.value || values.includes(select.value);
  for (const worker of workers) {
    const text = all(".name, .facts", worker).map((part) => part.textContent).join(" ");
    worker.hidden = !(
      text.toLowerCase().includes(search.value.trim().toLowerCase()) &&
      allows(state, worker.dataset.handler, worker.dataset.steps) &&
      allows(risk, worker.dataset.risk) &&
      allows(queue, worker.dataset.queue)
    );
  }
  shown.value = `${workers.filter((worker) => !worker.hidden).length} of ${workers.length} shown`;
}

function reveal(fragment) {
  const card = document.getElementById(decodeURIComponent(fragment.slice(1)));
  if (!card) return;
  if (card.hidden) {
    filters.reset();
    applyFilters();
  }
  card.open = true;
  card.scrollIntoView();
}

async function copy(button) {
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.key) return;
  showProgress();
  saveTick(target);
});
document.addEventListener("click", ({ target }) => {
  const link = target.closest(".graph a");
  if (link) reveal(link.getAttribute("href"));
  if (target.matches(".copy")) copy(target);
});

try {
  restoreTicks();
} finally {
  // A browser that forbids storage still gets progress and filters.
  showProgress();
  applyFilters();
  reveal(location.hash);
}

// Keep the answer in step with the inputs, and move files in and out.

import * as form from "./form.js";

const { all, element } = form;
const [answer, status, alert] = ["answer", "status", "alert"].map((id) => document.getElementById(id));
const TYPING_MS = 600; // A number that is half typed is no fault yet.
const KEPT = "pilewright";
const ENDINGS = { sheet: "html", xlsx: "xlsx", csv: "csv" };

let edition = 0; // Counts changes, so that an answer to older inputs is never shown.
let asking = false;
let bringing = 0;
let typedAt = -TYPING_MS;
let shown, faults = [];
const unfolded = new Map();
const state = () => ({ values: form.values(), files: form.files });

async function post(path, body = {}) {
  const sent = body instanceof Blob
    ? { body }
    : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method: "POST", ...sent }).catch(() => {
    throw new Error("The app does not answer, or the file cannot be read. If `pilewright app` has ended, start it again: what you typed is kept.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.message ?? "The app met a fault of its own; its terminal has the details.");
}

function say(style, text) {
  status.className = style;
  status.textContent = text;
}

/** Run something that the user asked for, and say so if it fails. */
const reporting = (action) => async (...given) => {
  alert.hidden = true;
  try {
    await action(...given);
  } catch (error) {
    Object.assign(alert, { textContent: error.message, hidden: false });
  }
};

/** Take the answer away at once, and ask for the next. */
function changed() {
  edition += 1;
  form.arrange(remove);
  sessionStorage.setItem(KEPT, JSON.stringify(state()));
  answer.setAttribute("aria-busy", "true");
  form.showFaults([]);
  say("working", "Working…");
  ask();
}

async function ask() {
  if (asking || bringing) return;
  const [asked, { command, keys }] = [edition, form.call()];
  asking = true;
  const view = await post(`/page/view/${command}${shown === undefined ? "" : `?shown=${shown}`}`, keys)
    .then((response) => response.json())
    .catch((error) => ({ html: "", status: ["faulty", error.message], faults: [] }));
  asking = false;
  if (asked !== edition) return ask();
  if (view.faults.length) await new Promise((done) => setTimeout(done, typedAt + TYPING_MS - performance.now()));
  if (asked !== edition) return;
  const focused = answer.dataset.focus;
  delete answer.dataset.focus;
  answer.innerHTML = view.html; // The server escapes all of a user's text.
  for (const part of all("details", answer)) part.open = unfolded.get(part.id) ?? part.open;
  answer.removeAttribute("aria-busy");
  const row = answer.querySelector("tr[aria-current=true]");
  row?.closest(".list").scrollTo(0, row.offsetTop - row.closest(".list").clientHeight / 2);
  say(...view.status);
  if (view.holes) form.offerHoles(view.holes);
  form.showFaults((faults = view.faults));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function remove(slot, file) {
  form.files[slot] = form.files[slot].filter((each) => each.id !== file.id || each.name !== file.name);
  shown = undefined;
  changed();
  document.getElementById(slot).focus();
}

/** Send files to the server. One with the name of an earlier one replaces it. */
async function bring(slot, chosen) {
  bringing += 1;
  shown = undefined;
  changed();
  const refusals = slot === "logs" ? [] : chosen.slice(1).map((file) => `${file.name} was NOT added: put all the rows in one file.`);
  const inExample = Object.values(form.files).flat().some((file) => file.example);
  for (const file of slot === "logs" ? chosen : chosen.slice(0, 1)) {
    try {
      const { mode, ...held } = await (await post(`/page/file?name=${encodeURIComponent(file.name)}&slot=${slot}`, file)).json();
      if (mode) document.querySelector(`[name=pile_mode][value=${mode}]`).checked = true;
      const others = slot === "logs" ? (form.files.logs ?? []) : [];
      form.files[slot] = [...others.filter((each) => each.name !== held.name), held];
    } catch (error) {
      refusals.push(`${file.name} was NOT added. ${error.message}`);
    }
  }
  if (inExample && slot === "logs" && form.files.logs?.some((file) => !file.example)) leaveTheExample();
  bringing -= 1;
  changed();
  if (refusals.length) throw new Error(refusals.join(" "));
}

/** No made-up test, pile or hole may speak for a real site. */
function leaveTheExample() {
  const now = state();
  for (const slot in now.files) now.files[slot] = now.files[slot].filter((file) => !file.example);
  for (const name of ["pile.hole", "anchor.hole"]) delete now.values[name];
  if (now.values.job === "Made-up example") delete now.values.job;
  open(now);
}

function open(job) {
  form.restore(job);
  shown = undefined;
  changed();
}

async function useExample(slot) {
  const { values, files } = await (await post("/page/example")).json();
  const marked = (key) => files[key].map((file) => ({ ...file, example: "true" }));
  const { tab } = form.values();
  if (slot) open({ values: form.values(), files: { ...form.files, [slot]: marked(slot) } });
  else open({ values: { ...values, tab }, files: { logs: marked("logs"), ...(tab === "test" && { load_tests: marked("load_tests") }) } });
}

async function download(response, ending) {
  const stem = (form.values().job ?? "").replace(/[^\p{L}\p{N} _-]+/gu, " ").trim() || "pilewright";
  const link = element("a", { href: URL.createObjectURL(await response.blob()), download: `${stem}${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const mayReplace = () => form.isBlank() || confirm("Replace the work on this page? Save the job first to keep it.");

document.addEventListener("input", ({ target }) => {
  if (!target.name) return;
  if (target.name === "units") form.convert(target.value);
  if (target.name === "tab") shown = undefined;
  if (target.type === "text") typedAt = performance.now();
  changed();
});

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const chosen = [...target.files];
  target.value = "";
  if (!chosen.length) return;
  reporting(async () => {
    if (target.dataset.slot) return bring(target.dataset.slot, chosen);
    const job = await (await post(`/page/open?name=${encodeURIComponent(chosen[0].name)}`, chosen[0])).json();
    if (mayReplace()) open(job);
  })();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("#answer summary")) unfolded.set(target.parentNode.id, !target.parentNode.open);
  if (!target.matches("button")) return;
  const { example, show, fault, download: kind } = target.dataset;
  reporting(async () => {
    if (example !== undefined) await useExample(example);
    if (fault) form.boxOf(faults[fault])?.querySelector("input, select").focus();
    if (show) {
      [shown, answer.dataset.focus] = [show, target.id];
      changed();
    }
    if (kind) {
      const { command, keys } = form.call();
      target.setAttribute("aria-busy", "true");
      const made = post(`/page/download/${command}?format=${kind}`, keys);
      await download(await made.finally(() => target.removeAttribute("aria-busy")), `-${form.values().tab}.${ENDINGS[kind]}`);
    }
    if (target.id === "save") await download(await post("/page/save", state()), ".job.json");
    if (target.id === "new" && mayReplace()) open({ values: { units: form.values().units }, files: {} });
  })();
});

// A file that is dropped goes to the slot of its group, or else among the logs.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const slot = event.target.closest("fieldset")?.querySelector("[data-slot]")?.dataset.slot;
  reporting(bring)(slot ?? (form.values().tab === "test" ? "load_tests" : "logs"), [...event.dataTransfer.files]);
});
document.addEventListener("submit", (event) => event.preventDefault());

open(JSON.parse(sessionStorage.getItem(KEPT)) ?? { values: {}, files: {} });

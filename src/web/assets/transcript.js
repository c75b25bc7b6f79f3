// Loads a transcript's parts as they come near, unfolds tool calls, and follows a live session.

import { highlight } from "./highlight.js";
import { fragment, poll, report } from "./requests.js";

const target = new URLSearchParams(location.search).get("event") ?? "";

const nearby = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => extend(target)),
  { rootMargin: "1000px 0px" },
);

/** Null if the part is still at the `known` revision. */
async function loadPart(part, known = "") {
  const query = new URLSearchParams({ part, known, event: target });
  return (await fragment(`${location.pathname}/transcript?${query}`)).firstElementChild;
}

function prepare(part) {
  highlight(part);
  part.querySelectorAll(".more").forEach((link) => nearby.observe(link));
}

/** Adds the part that a link leads to, and gives it. */
async function extend(link) {
  nearby.unobserve(link);
  const edge = link.parentElement;
  const part = await loadPart(link.dataset.part).catch(report);
  if (!part) return null;
  const bottom = edge.getBoundingClientRect().bottom;
  if (link.matches(".later")) {
    edge.after(part);
  } else {
    edge.before(part);
    scrollBy(0, edge.getBoundingClientRect().bottom - bottom);
  }
  prepare(part);
  return part;
}

async function unfold(details) {
  const { events } = details.dataset;
  const holder = details.querySelector(".unfolded");
  if (!details.open || !events || holder.hasChildNodes()) return;
  const load = (id) => fragment(`${location.pathname}/events/${id}`);
  holder.replaceChildren(...(await Promise.all(events.split(" ").map(load))));
  highlight(holder);
}

async function follow() {
  const end = document.getElementById("end");
  if (!end || !getSelection().isCollapsed) return;
  const last = end.parentElement;
  const fresh = await loadPart(last.dataset.part, last.dataset.revision);
  if (!fresh) return;
  const isAtEnd = end.getBoundingClientRect().top < innerHeight + 40;
  // What has not changed stays, with its focus and whatever was unfolded in it.
  const shape = (entry) => `${entry.id} ${entry.dataset.events} ${entry.querySelector(".prose")?.textContent}`;
  const kept = new Map([...last.querySelectorAll(":scope > [id^=e]")].map((entry) => [shape(entry), entry]));
  const focused = document.activeElement;
  prepare(fresh);
  for (const entry of [...fresh.children]) entry.replaceWith(kept.get(shape(entry)) ?? entry);
  last.replaceWith(fresh);
  focused.focus({ preventScroll: true });
  if (!isAtEnd) return;
  let part = fresh;
  while (part?.querySelector(".later")) part = await extend(part.querySelector(".later"));
  part?.lastElementChild.scrollIntoView({ block: "nearest" });
}

export function startTranscript(transcript) {
  prepare(transcript);
  transcript.querySelector(".target")?.scrollIntoView();
  transcript.addEventListener("toggle", (event) => unfold(event.target).catch(report), true);
  poll(1500, follow);
}

// Starts what the page has markup for.

import "./actions.js";
import "./keys.js";
import { fragment, poll, report } from "./requests.js";
import { startTranscript } from "./transcript.js";

const live = () => document.getElementById("live");

/** Swaps in the part of the page that changes. */
async function refresh(address, signal) {
  const page = await fragment(address, { signal });
  const fresh = page.getElementById("live");
  document.title = page.querySelector("title").textContent;
  if (!fresh.isEqualNode(live())) live().replaceWith(fresh);
}

function searchAsYouType(form) {
  let underWay, timer;
  const search = () => {
    const fields = [...new FormData(form)].filter(([, value]) => value);
    const address = `/search?${new URLSearchParams(fields)}`;
    underWay = new AbortController();
    refresh(address, underWay.signal).catch(report);
    history.replaceState(null, "", address);
  };
  const schedule = (event) => {
    event.preventDefault();
    underWay?.abort();
    clearTimeout(timer);
    timer = setTimeout(search, 60);
  };
  form.addEventListener("input", schedule);
  form.addEventListener("submit", schedule);
  const { q } = form.elements;
  q.setSelectionRange(q.value.length, q.value.length);
}

const search = document.getElementById("search");
if (search) searchAsYouType(search);

const transcript = document.getElementById("transcript");
if (transcript) startTranscript(transcript);

for (const element of document.querySelectorAll("[data-loads]")) {
  fragment(element.dataset.loads).then((content) => element.replaceWith(content), report);
}

if (live()) {
  poll(2000, async () => {
    const isInUse = live().contains(document.activeElement) || !getSelection().isCollapsed;
    if ("refreshes" in live().dataset && !isInUse) await refresh(location.href);
  });
}

// Buttons, dialogs, and forms that call the JSON API.

import { request, toast } from "./requests.js";

export function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  // Back in the system's theme, the pages follow the system again.
  const seconds = root.dataset.theme === system ? 0 : 31536000;
  document.cookie = `longhouse_theme=${root.dataset.theme}; Path=/; Max-Age=${seconds}; SameSite=Lax`;
}

export function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied");
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP.
    prompt("Copy this:", text);
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest(".menu > summary")?.parentElement);
  const button = target.closest("button");
  if (!button) return;
  const { opens, closes, copies } = button.dataset;
  if (button.id === "theme") switchTheme();
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
  if (copies) copy(copies);
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const { method, address, body, then } = form.dataset;
  if (!method) return;
  event.preventDefault();
  try {
    await request(address, {
      method,
      headers: { "content-type": "application/json" },
      body: body ?? JSON.stringify(Object.fromEntries(new FormData(form))),
    });
    if (then) location.replace(then);
    else location.reload();
  } catch (error) {
    const problem = form.querySelector(".problem");
    if (problem) problem.textContent = error.message;
    else toast(error.message);
  }
});

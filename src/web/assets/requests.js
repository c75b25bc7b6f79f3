// Talking to the server, and saying so when that fails.

let toastTimer;

export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.replaceChildren(), 4000);
}

export function report(error) {
  if (error.name !== "AbortError") toast(error.message);
}

export async function request(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) location.assign("/sign-in");
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The server answered ${response.status}.`);
}

/** Markup that the server rendered, and so escaped. */
export async function fragment(address, options) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(address, options)).text();
  return template.content;
}

/** Repeats `work` while the page is in view. A failure waits for the next round. */
export async function poll(milliseconds, work) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (!document.hidden) await work().catch(console.warn);
  }
}

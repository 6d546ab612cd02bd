// Talking to the server. Addresses are relative, so each carries the secret in the page's own.

const STOPPED =
  "The studio has stopped. Start it again, and use the page that it opens. The hints that you gave before are kept.";
const REPLACED = "The studio is running, but at a new address. Use the one that its terminal shows.";
const banner = document.getElementById("offline");

/** Rejects with an error that has `offline` set if the server cannot be reached. */
export async function request(method, path, body) {
  const isJson = body && !(body instanceof Blob);
  const options = isJson ? { body: JSON.stringify(body), headers: { "content-type": "application/json" } } : { body };
  const response = await fetch(path, { method, ...options }).catch(() => null);
  // A file that cannot be read fails in the same way as a server that is gone.
  if (!response && body instanceof Blob && (await call("GET", "accepted"))) {
    throw new Error(`${body.name}: cannot be read. Check the file and its drive.`);
  }
  const outage = !response ? STOPPED : response.status === 403 ? REPLACED : "";
  if (banner.textContent !== outage) banner.textContent = outage;
  banner.hidden = !outage;
  if (outage) throw Object.assign(new Error(outage), { offline: true });
  if (response.ok) return response;
  if (response.headers.get("content-type") !== "application/json") throw new Error(await response.text());
  const { error, missing } = await response.json();
  throw Object.assign(new Error(error ?? "The studio did not understand that. Reload the page."), { missing });
}

export const call = async (method, path, body) => (await request(method, path, body)).json();

export const query = (values) => new URLSearchParams(values).toString();

/** The response as an image that is ready to show without a flicker. */
export async function imageOf(response) {
  const image = new Image();
  image.src = URL.createObjectURL(await response.blob());
  await new Promise((...ends) => ([image.onload, image.onerror] = ends)).finally(() => URL.revokeObjectURL(image.src));
  return image;
}

export const picture = async (method, path, body) => imageOf(await request(method, path, body));

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Wrap `task` so that it never runs twice at once. Calls made meanwhile become one more run. */
export function oneAtATime(task) {
  let running = null;
  let again = false;
  async function drain() {
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    again = true;
    return (running ??= drain());
  };
}

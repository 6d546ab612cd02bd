// Talking to the server. Addresses are relative, so each carries the secret in the page's own.

const STOPPED = "The studio has stopped. Run “retint studio” again, and use the page that it opens.";
const banner = document.getElementById("offline");

async function request(method, path, body) {
  const isJson = body && !(body instanceof Blob);
  const options = isJson
    ? { body: JSON.stringify(body), headers: { "content-type": "application/json" } }
    : { body };
  const response = await fetch(path, { method, ...options }).catch(() => null);
  // A file that cannot be read fails in the same way as a server that is gone.
  if (!response && body instanceof Blob && (await call("GET", "work"))) {
    throw new Error(`${body.name}: cannot be read. Check the file and its drive.`);
  }
  banner.hidden = Boolean(response);
  if (!response) throw new Error((banner.textContent = STOPPED));
  if (response.ok) return response;
  if (response.headers.get("content-type") !== "application/json") throw new Error(await response.text());
  const answer = await response.json();
  throw Object.assign(
    new Error(answer.error ?? "The studio did not understand that. Reload the page."),
    answer,
  );
}

export const call = async (method, path, body) => (await request(method, path, body)).json();

/** An image that is ready to show without a flicker. */
export async function picture(path, recipe) {
  const image = new Image();
  image.src = URL.createObjectURL(await (await request(recipe ? "POST" : "GET", path, recipe)).blob());
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  return image;
}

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

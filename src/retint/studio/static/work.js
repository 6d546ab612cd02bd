// What the user has done so far. The server keeps a copy, so that a reload loses nothing.

import { call, oneAtATime } from "./api.js";

export const { work, suffixes, mostBytes } = await call("GET", "work");

// If this fails, the server is gone, and the page says so already.
export const keepWork = oneAtATime(() => call("PUT", "work", work).catch(() => {}));

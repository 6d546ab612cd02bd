// The middle of a tab. It runs the slow step whenever its inputs change, and shows progress, failure or the result.

import { call, oneAtATime } from "./api.js";
import { Messages, element, percent } from "./dom.js";
import { thumbnail } from "./slot.js";
import { Viewer } from "./viewer.js";

const POLL_MS = 200;

export class Stage {
  #job = null;
  #key;
  #blamed = null;
  #focused = null;

  /** An error that names a file in one of the `slots` is also shown there. `tools` work only on a result. */
  constructor(node, flow, slots, tools) {
    Object.assign(this, { node, flow, slots, tools });
    this.task = element("p", { role: "status" });
    this.meter = element("div", { class: "meter", role: "progressbar", "aria-label": "Progress" });
    this.busy = element("div", { class: "busy" });
    this.failed = element("div", { class: "failed", role: "alert" });
    node.append(this.busy, this.failed);
    this.viewer = new Viewer(node);
    this.messages = new Messages(node);
  }

  get ready() {
    return this.node.dataset.state === "ready";
  }

  /**
   * `job` is null while inputs are missing, and otherwise { inputs, file, task, load, onSkip }.
   * `load(answer)` fetches what else the result needs, and resolves to a function that shows it.
   */
  run(job) {
    const key = JSON.stringify(job?.inputs ?? null);
    if (key === this.#key) return;
    [this.#key, this.#job] = [key, job];
    this.messages.clear();
    this.#blamed?.messages.clear();
    this.#blamed = null;
    this.#enter(job ? "busy" : "empty");
    if (!job) return;
    this.busy.replaceChildren(job.file ? thumbnail(job.file) : "", this.task, this.meter);
    this.#showProgress({ task: job.task });
    this.#prepare();
  }

  #prepare = oneAtATime(async () => {
    const job = this.#job;
    if (!job) return;
    const poll = async () => {
      const progress = await call("GET", `progress/${this.flow}`);
      this.#showProgress(progress && !(progress.total && progress.done >= progress.total) ? progress : job);
    };
    const polling = setInterval(() => poll().catch(() => {}), POLL_MS);
    try {
      const answer = await call("POST", `${this.flow}/prepare`, job.inputs);
      if (job !== this.#job) return;
      const show = await job.load(answer);
      if (job !== this.#job) return;
      this.#enter("ready");
      this.messages.show("notice", answer.notices);
      show();
    } catch (error) {
      if (job === this.#job) this.#fail(job, error);
    } finally {
      clearInterval(polling);
    }
  });

  #enter(state) {
    if (this.tools.contains(document.activeElement)) this.#focused = document.activeElement;
    this.node.dataset.state = state;
    this.tools.disabled = state !== "ready";
    // Disabling the tools takes the keyboard's place away, so it is given back.
    if (this.ready && document.activeElement === document.body) this.#focused?.focus();
  }

  #showProgress({ task, done, total, unit }) {
    const text = unit ? `${task}: ${done} of ${total} ${unit}` : task;
    if (text !== this.task.textContent) this.task.textContent = text;
    const share = total > 1 ? done / total : null;
    this.meter.ariaValueNow = share === null ? null : Math.round(share * 100);
    this.meter.style.setProperty("--done", percent(share));
  }

  #fail(job, error) {
    const retry = () => {
      this.#key = undefined;
      this.run(job);
    };
    this.#blamed = error.skipped
      ? null
      : this.slots.find((slot) => slot.files.some(({ id }) => id === error.upload));
    this.#blamed?.messages.show("error", [error.message]);
    let [title, text, action, onclick] = ["That did not work", error.message, "Try again", retry];
    if (error.skipped) {
      [title, text] = [
        "This photo is in colour already",
        "Retint can set its colours aside and choose new ones.",
      ];
      [action, onclick] = ["Colorize it anew", job.onSkip];
    } else if (this.#blamed) [action, onclick] = ["Choose another file", () => this.#blamed.choose()];
    const button = element("button", { class: "primary", onclick }, action);
    this.failed.replaceChildren(element("h2", {}, title), element("p", {}, text), button);
    this.#enter("failed");
  }
}

// The middle of a tab. It runs the slow step whenever its inputs change, and shows progress, failure or the result.

import { oneAtATime } from "./api.js";
import { Meter, element } from "./dom.js";
import { thumbnail } from "./slot.js";
import { on, sent, state } from "./workspace.js";

export class Stage {
  #job = null;
  #key;
  #focused = null;
  #awaitsServer = false;

  /** `part` names its progress on the server. `tools` work only on a result. */
  constructor(node, part, tools) {
    Object.assign(this, { node, tools });
    this.busy = element("div", { class: "busy" }, element("div"));
    this.meter = new Meter(this.busy);
    this.failed = element("div", { class: "failed", role: "alert" });
    this.notices = element("div", { class: "messages", role: "status" });
    node.append(this.busy, this.failed, this.notices);
    on("poll", () => {
      if (this.#awaitsServer) this.#retry();
      if (node.dataset.state !== "busy") return;
      const progress = state.progress[part];
      this.meter.show(progress && !(progress.total && progress.done >= progress.total) ? progress : this.#job);
    });
  }

  get ready() {
    return this.node.dataset.state === "ready";
  }

  /**
   * `job` is null while inputs are missing, and otherwise { key, file, task, prepare, load, waits, wayOut }.
   * It runs again when its `key` changes, but not while it `waits` for more files. `prepare` is the slow request.
   * `load(answer)` fetches what else the result needs, and resolves to a function that shows it.
   * `wayOut` is the label and function of a button to offer if it fails.
   */
  run(job) {
    const key = JSON.stringify(job && [job.key, job.waits]);
    if (key === this.#key) return;
    [this.#key, this.#job, this.#awaitsServer] = [key, job, false];
    this.notices.replaceChildren();
    this.#enter(job ? "busy" : "empty");
    if (!job) return;
    this.busy.firstChild.replaceChildren(job.file ? thumbnail(job.file) : "");
    this.meter.show(job);
    this.#prepare();
  }

  #prepare = oneAtATime(async () => {
    const job = this.#job;
    if (!job || job.waits) return;
    try {
      await sent();
      const answer = await job.prepare();
      if (job !== this.#job) return;
      const show = await job.load(answer);
      if (job !== this.#job) return;
      this.#enter("ready");
      this.notices.replaceChildren(...answer.notices.map((text) => element("p", { class: "notice" }, text)));
      show();
    } catch (error) {
      if (job === this.#job) this.#fail(job, error);
    }
  });

  #enter(state) {
    if (this.tools.contains(document.activeElement)) this.#focused = document.activeElement;
    this.node.dataset.state = state;
    this.tools.disabled = state !== "ready";
    // Disabling the tools takes the keyboard's place away, so it is given back.
    if (this.ready && document.activeElement === document.body) this.#focused?.focus({ preventScroll: true });
  }

  #retry() {
    this.#key = undefined;
    this.run(this.#job);
  }

  #fail(job, error) {
    this.#awaitsServer = error.offline;
    const [label, onclick] = job.wayOut ?? ["Try again", () => this.#retry()];
    const button = element("button", { class: "primary", onclick }, label);
    this.failed.replaceChildren(element("h2", {}, "That did not work"), element("p", {}, error.message), button);
    this.#enter("failed");
  }
}

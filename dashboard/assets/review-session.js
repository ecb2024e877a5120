// A desk's dealings with the server: items reserved ahead of their turn, and labels on their way. It draws nothing.
(() => {
  const AHEAD = 4; // items held, the shown one included
  const STORED = "toolwatch-label ";
  const token = () =>
    [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36).padStart(7, "0")).join("");

  async function post(path, body, options = { signal: AbortSignal.timeout(30000) }) {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`/api/v1/review/${path}`, { ...request, ...options }).catch(() => {
      throw new Error("Toolwatch cannot be reached.");
    });
    if (response.ok) return response.status === 204 ? null : response.json();
    const { detail } = await response.json().catch(() => ({}));
    const reason = response.status === 401 ? "You have been signed out. Sign in again." : (detail?.[0]?.msg ?? detail);
    const final = [400, 404, 422].includes(response.status);
    throw Object.assign(new Error(reason ?? `The server answered ${response.status}.`), { final });
  }

  // Labels wait in the browser's storage until the server has them, so closing the tab loses none.
  const stored = (reviewer) =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(STORED))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .filter((entry) => entry.reviewer === reviewer)
      .sort((a, b) => a.at - b.at);

  class ReviewSession {
    desk = token(); // not kept in storage, which a duplicated tab would share
    screens = []; // the first is shown
    past = [];
    standing = null;
    failure = null; // why the server cannot be reached; it is tried again
    refused = []; // labels that the server will never take
    remark = null;
    away = false;
    exhausted = false; // a draw found nothing
    fetching = true;

    #running = false;
    #again = false;
    #ended = false;
    #renewedAt = Date.now();
    #touchedAt = Date.now();
    #timer = null;

    constructor(setup, changed) {
      Object.assign(this, { setup, changed, outbox: stored(setup.reviewer), extra: { item: setup.item, draw: true } });
    }

    get current() {
      return this.away ? null : (this.screens[0] ?? null);
    }

    /** The shown item's sample, counting labels that are still on their way. */
    get progress() {
      const sample = this.standing?.samples.find(({ id }) => id === this.current?.sample);
      return sample && { ...sample, done: Math.max(0, Math.min(sample.total, sample.done)) };
    }

    get #holdFor() {
      return (this.standing?.reserved_for_seconds ?? Infinity) * 1000;
    }

    #count(entry) {
      const sample = this.standing?.samples.find(({ id }) => id === entry.sample);
      const step = entry.body.label === "undo" ? -1 : 1;
      if (sample) sample.done += step;
      if (this.standing) this.standing.waiting[this.setup.worklist] -= step;
    }

    #send(screen, label) {
      const body = { ...label, settles: this.setup.worklist === "disagreements", desk: this.desk, token: token() };
      const at = Math.max(Date.now(), (this.outbox.at(-1)?.at ?? 0) + 1);
      const entry = {
        item: screen.id,
        tool: screen.tool,
        sample: screen.sample,
        reviewer: this.setup.reviewer,
        at,
        body,
      };
      this.outbox.push(entry);
      this.#count(entry);
      this.remark = null;
      this.sync();
      localStorage.setItem(STORED + body.token, JSON.stringify(entry));
    }

    label(label, draft) {
      const screen = this.screens.shift();
      this.past = [...this.past.slice(-49), { screen: { ...screen, draft }, label }];
      this.#send(screen, label);
    }

    undo() {
      const last = this.past.pop();
      if (!last) return;
      // A second reviewer may have it by now, which is no reason to keep it from the first.
      this.screens.unshift({ ...last.screen, pinned: last.screen.shared && last.label.label !== "skip" });
      this.#send(last.screen, { label: "undo" });
    }

    more(extra = {}) {
      this.extra = { draw: true, ...extra };
      this.sync();
    }

    /** Reservations last while someone is at the desk. Returns false if they may have run out. */
    touch() {
      this.#touchedAt = Date.now();
      this.tick();
      if (this.away) this.sync();
      return !this.away;
    }

    tick() {
      const since = Date.now() - this.#renewedAt;
      if (!this.screens.length || this.away || this.failure) return;
      if (since > this.#holdFor * 0.9) {
        this.away = true;
        this.changed();
      } else if (since > this.#holdFor / 3 && this.#touchedAt > this.#renewedAt && !this.#running) this.sync();
    }

    async #flush() {
      while (this.outbox.length) {
        const entry = this.outbox[0];
        await post(`items/${entry.item}/labels`, entry.body).catch((error) => {
          if (!error.final) throw error;
          this.refused.push(`Your label for ${entry.tool} was not saved: ${error.message}`);
        });
        this.outbox.shift();
        localStorage.removeItem(STORED + entry.body.token);
      }
    }

    #ask(wanted, options) {
      const query = new URLSearchParams(this.setup.query);
      return post(`screens?${query}`, { desk: this.desk, queue: this.setup.worklist, draw: false, ...wanted }, options);
    }

    async #refill() {
      const [holding, extra, askedAt] = [this.screens.map(({ id }) => id), this.extra, Date.now()];
      const { screens, ...standing } = await this.#ask({
        holding,
        count: Math.max(0, AHEAD - holding.length),
        ...extra,
      });
      if (this.extra === extra) this.extra = {};
      const lost = ({ id, pinned }) => !pinned && holding.includes(id) && !standing.kept.includes(id);
      if (this.screens[0] && lost(this.screens[0])) this.remark = "Someone else has that item now.";
      if (extra.item && screens[0]?.id !== extra.item)
        this.remark = "That item is with someone else, or its text is gone.";
      if (this.screens.some(lost)) this.#again = true;
      const known = new Set([...this.screens.map(({ id }) => id), ...this.outbox.map(({ item }) => item)]);
      this.screens = [...this.screens.filter((screen) => !lost(screen)), ...screens.filter(({ id }) => !known.has(id))];
      Object.assign(this, { standing, away: false, exhausted: !this.screens.length && (extra.draw || this.exhausted) });
      for (const entry of this.outbox) this.#count(entry);
      this.#renewedAt = askedAt;
    }

    /** Save what waits, in order, and then renew and refill. One of these runs at a time. */
    async sync() {
      clearTimeout(this.#timer);
      this.#again = this.fetching = true;
      this.changed();
      if (this.#running) return;
      this.#running = true;
      const began = Date.now();
      try {
        while (this.#again) {
          this.#again = false;
          await this.#flush();
          if (!this.#ended) await this.#refill();
          this.failure = null;
          this.changed();
        }
      } catch (error) {
        this.failure = error.message;
      }
      this.#running = this.fetching = false;
      this.changed();
      this.#ended ? this.#release() : this.#later(Date.now() - began);
    }

    /** Ask again after a failure, or while there is nothing to show; the slower the server was, the later. */
    #later(took) {
      if (!this.failure && this.screens.length) return;
      // Whoever has just finished a sample is asked before another is drawn.
      const again = () => (this.exhausted && !this.failure && !document.hidden ? this.more() : this.sync());
      this.#timer = setTimeout(again, this.failure ? 2000 : Math.min(60000, 3000 + 20 * took));
    }

    #release() {
      this.#ask({ count: 0 }, { keepalive: true }).catch(() => {}); // otherwise the reservations run out by themselves
    }

    end() {
      this.#ended = true;
      clearTimeout(this.#timer);
      this.#release();
    }
  }

  window.toolwatch = { ...window.toolwatch, ReviewSession };
})();

// The labelling desk: progress, the states between items, and the keyboard.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } = React;
  const key = (text) => h("kbd", { key: text }, text);
  const pageLink = (href, text, className) => h("a", { href, "data-page": "", className }, text);
  const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

  const KEY_NAMES = { " ": "Space", ArrowDown: "↓", ArrowUp: "↑", PageDown: "PgDn", PageUp: "PgUp" };

  function Pause({ session }) {
    const { setup, standing, past } = session;
    const state = (title, ...advice) =>
      h("div", { className: "state" }, h("h3", null, title), ...advice.map((line) => line && h("div", null, line)));
    const button = (text, onClick, className = "button") => h("button", { className, onClick }, text);
    if (session.away)
      return state("Paused while you were away", "Others may take your items now. Press any key to go on.");
    if (session.failure && !standing)
      return state("The queue could not be loaded", session.failure, "This page tries again by itself.");
    const expecting = session.outbox.length > 0 || session.extra.draw || standing?.waiting[setup.worklist] > 0;
    if (!standing || (session.fetching && expecting && !session.exhausted)) {
      return h("div", { className: "state loading", role: "progressbar" }, "Finding calls to review…");
    }
    const settling = setup.worklist === "disagreements";
    const choices = h(
      "div",
      { className: "row" },
      !session.exhausted && !settling && button(["Draw more ", key("Enter")], () => session.more(), "button primary"),
      standing.skipped > 0 &&
        button(`Return to ${standing.skipped} skipped`, () => session.more({ restore_skipped: true })),
      setup.unfiltered && pageLink(setup.unfiltered, "Remove the filters", "button"),
      pageLink(setup.results, "See the results", "button"),
    );
    if (standing.waiting[setup.worklist] > 0)
      return state("The rest are open at other desks", "They come back here if nobody labels them.", choices);
    if (settling) return state("Nothing is left to settle", choices);
    if (!session.exhausted) return state("That was the last one", "Stop here, or go on with a new sample.", choices);
    const what =
      setup.worklist === "values"
        ? "A call comes up here once it has run"
        : "A call comes up here once another tool has followed it";
    const advice = `${what}, while its conversation is kept and it has no label. This page watches for more.`;
    return state(
      "Nothing to review",
      advice,
      !setup.unfiltered && !past.length && pageLink("/setup", "Connect an agent, or import transcripts"),
      choices,
    );
  }

  function Status({ session, early, undo, help }) {
    const { progress, current, outbox, setup } = session;
    const last = session.past.at(-1);
    const kind = progress?.unit === "conversations" ? "Sample of conversations" : "Sample";
    const title = !current
      ? ""
      : progress
        ? progress.week
          ? `Week ${progress.week}`
          : kind
        : setup.worklist === "disagreements"
          ? "Settling"
          : current.picked
            ? "Hand-picked"
            : "Out of turn";
    const blind = last?.label.label === "wrong" && last.screen.rows.length > 0 && !last.label.rows.length;
    const done = last && [
      h(
        "span",
        { key: 0, className: `judgement ${last.label.label}` },
        window.toolwatch.reviewItem.WORDS[last.screen.queue][last.label.label] ?? "Skipped",
      ),
      h("bdi", { key: 1, className: "name" }, last.screen.tool),
      blind && "as a whole,",
      outbox.length ? "saving…" : "saved",
    ];
    const remark = early
      ? "Too quick: that key came before you could see this call, so it was ignored."
      : session.remark;
    return h(
      "div",
      { className: "status" },
      h("strong", null, title),
      progress && h("progress", { value: progress.done, max: progress.total }),
      progress && h("span", { className: "count" }, `${progress.done} of ${progress.total}`),
      h(
        "div",
        { className: remark ? "latest remark" : "latest", role: "status" },
        remark
          ? h("span", null, remark)
          : done?.map((part) => (typeof part === "string" ? h("span", { key: part }, part) : part)),
      ),
      last && h("button", { className: "hint", onClick: undo }, key("u"), "Undo"),
      h("button", { className: "hint", onClick: help }, key("?"), "Keys"),
    );
  }

  function Trouble({ session }) {
    const { failure, outbox, refused, standing } = session;
    const unsaved = outbox.length ? `${plural(outbox.length, "label")} not saved yet, and kept in this browser. ` : "";
    const alert = (text, name, onClick) =>
      h(
        "div",
        { className: "trouble", role: "alert" },
        h("span", null, text),
        h("button", { className: "button", onClick }, name),
      );
    function dismiss() {
      refused.shift();
      session.changed();
    }
    if (refused.length) return alert(refused[0], "Dismiss", dismiss);
    return failure && (standing || unsaved)
      ? alert(`${unsaved}${failure} Trying again…`, "Try now", () => session.sync())
      : null;
  }

  function Help({ close }) {
    const rows = window.toolwatch.reviewKeys.KEYS.filter(({ help }) => help).flatMap(({ keys, help }) => [
      h(
        "dt",
        null,
        keys.map((name) => key(KEY_NAMES[name] ?? name)),
      ),
      h("dd", null, help),
    ]);
    return h(
      "div",
      { className: "help", onClick: close },
      h(
        "div",
        { role: "dialog", "aria-label": "Keys" },
        h("h2", null, "Keys"),
        h("dl", { className: "properties" }, ...rows),
      ),
    );
  }

  function Desk({ setup }) {
    const { ReviewSession, reviewItem, reviewKeys } = window.toolwatch;
    const [, changed] = useReducer((count) => count + 1, 0);
    const [helping, setHelping] = useState(false);
    const [early, setEarly] = useState(null);
    const session = useMemo(() => new ReviewSession(setup, changed), []);
    const glance = useMemo(() => new reviewKeys.Glance(), []);
    const commands = useRef({});
    const screen = session.current;
    const own = {
      undo: () => session.undo(),
      help: () => setHelping(!helping),
      close: () => setHelping(false),
      more: () => screen || session.more(),
    };

    useLayoutEffect(() => {
      const onKey = (event) => {
        const action = reviewKeys.actionOf(event);
        if (!session.touch() || !action) return;
        event.preventDefault();
        // Drawn before the next key is read, so that it meets the new item or the opened field.
        ReactDOM.flushSync(() => (helping ? own.close : (own[action] ?? commands.current[action]))?.(event));
      };
      document.addEventListener("keydown", onKey);
      return () => document.removeEventListener("keydown", onKey);
    });

    useEffect(() => {
      const ending = new AbortController();
      const listen = (type, listener) => addEventListener(type, listener, { signal: ending.signal });
      for (const type of ["pointerdown", "wheel"]) listen(type, () => session.touch());
      listen("beforeunload", (event) => session.failure && session.outbox.length && event.preventDefault());
      listen("pagehide", () => session.end());
      listen("pageshow", (event) => event.persisted && location.reload());
      const clock = setInterval(() => session.tick(), 1000);
      document.activeElement.blur(); // or the filter that led here would swallow the keys
      session.sync();
      return () => {
        ending.abort();
        clearInterval(clock);
        session.end();
      };
    }, []);

    useEffect(() => {
      for (const [worklist, count] of Object.entries(session.standing?.waiting ?? {})) {
        document.querySelector(`.review [data-worklist=${worklist}]`)?.setAttribute("data-waiting", Math.max(0, count));
      }
    });

    useEffect(() => {
      const timer = early && setTimeout(() => setEarly(null), 2500);
      return () => clearTimeout(timer);
    }, [early]);

    const onEarly = () => setEarly({ item: screen.id });
    return h(
      "div",
      { className: "desk" },
      h(Status, { session, early: early && early.item === screen?.id, undo: own.undo, help: own.help }),
      h(Trouble, { session }),
      screen
        ? h(reviewItem.Item, { key: screen.id, screen, session, glance, commands, onEarly })
        : h(Pause, { session }),
      helping && h(Help, { close: own.close }),
    );
  }

  const ReviewDesk = ({ setup }) => h(Desk, { setup, key: JSON.stringify(setup) });
  window.toolwatch = { ...window.toolwatch, ReviewDesk };
})();

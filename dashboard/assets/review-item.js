// One item on the desk: the conversation beside the call. Users' text reaches React only as a child, never as markup.
(() => {
  const { createElement: h, useLayoutEffect, useRef, useState } = React;
  const Tree = React.memo(({ tree }) => h(window.toolwatch.Markup, { tree }));
  const key = (text) => h("kbd", { key: text }, text);

  const WORDS = {
    values: { question: "Is this what the user meant?", correct: "Correct", wrong: "Wrong", unclear: "Unclear" },
    retries: {
      question: "Was the first tool the right one?",
      correct: "Right tool",
      wrong: "Wrong tool",
      unclear: "Unclear",
    },
  };

  // The conversation

  function scrollToWords(pane, row) {
    const top = (node) => node.getBoundingClientRect().top - pane.getBoundingClientRect().top + pane.scrollTop;
    const call = pane.querySelector(".chosen") ?? pane.lastElementChild;
    const words =
      row === null
        ? (pane.querySelector('mark[data-rows~="flag"]') ??
          pane.querySelector(".user mark") ??
          pane.querySelector("mark"))
        : pane.querySelector(`mark[data-rows~="${row}"]`);
    const asked = [...pane.querySelectorAll(".message.user")].findLast((node) => top(node) < top(call));
    const height = pane.clientHeight;
    // As much as fits of what led to the call, with the call itself in view unless the words are too far from it.
    const withCall = top(call) + Math.min(call.offsetHeight + 130, height * 0.55) - height;
    const lead = asked && top(asked) - 16 > withCall - 130 ? Math.min(withCall, top(asked) - 16) : withCall;
    pane.scrollTop =
      !words || top(words) - 90 > lead ? lead : top(words) - (top(call) - top(words) < height - 150 ? 90 : height / 3);
    return asked;
  }

  function Conversation({ screen, row, rows, pane }) {
    const [askedAbove, setAskedAbove] = useState(false);
    const asked = useRef(null);
    const watch = () => {
      const [box, frame] = [asked.current?.getBoundingClientRect(), pane.current.getBoundingClientRect()];
      setAskedAbove(Boolean(screen.asked) && (!box || box.bottom < frame.top + 20 || box.top > frame.bottom));
    };
    useLayoutEffect(() => {
      asked.current = scrollToWords(pane.current, row);
      watch();
    }, [row]);
    useLayoutEffect(() => {
      for (const mark of pane.current.querySelectorAll("mark")) {
        mark.classList.toggle(
          "selected",
          mark.dataset.rows.split(" ").some((own) => rows.includes(Number(own))),
        );
      }
    }, [rows]);
    const reminder = h(
      "div",
      { className: "asked" },
      h("small", null, "User"),
      h("span", { dir: "auto" }, screen.asked),
    );
    const talk = h(
      "div",
      { className: "scroller", ref: pane, onScroll: watch },
      h(Tree, { tree: screen.conversation }),
    );
    return h("section", { className: "talk", "aria-label": "Conversation" }, talk, askedAbove && reminder);
  }

  // The call

  function Field({ title, value, editing, onChange, onDone, onEnter = onDone, onEdit }) {
    const input = useRef(null);
    useLayoutEffect(() => void (editing && input.current.focus()), [editing]);
    if (!editing && !value) return null;
    const onKeyDown = (event) => {
      if (event.nativeEvent.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.target.blur();
      if (event.key === "Enter") onEnter(event);
    };
    const field = { ref: input, value: value ?? "", dir: "auto", maxLength: 5000, autoComplete: "off", onKeyDown };
    const handlers = { onChange: (event) => onChange(event.target.value), onFocus: onEdit, onBlur: onDone };
    return h(
      "label",
      { className: "field", onClick: (event) => event.stopPropagation() },
      h("small", null, title),
      h("input", { ...field, ...handlers }),
    );
  }

  function Item({ screen, session, glance, commands, onEarly }) {
    const [draft, setDraft] = useState({ cursor: screen.draft.rows[0] ?? null, pinned: [], ...screen.draft });
    const [editing, setEditing] = useState(null);
    const [seen, setSeen] = useState(false);
    const [pane, list] = [useRef(null), useRef(null)];
    const change = (changes) => setDraft((before) => ({ ...before, ...changes }));
    const select = (cursor, pinned = draft.pinned) =>
      change({ cursor, pinned, rows: [...new Set([...pinned, cursor])] });
    const move = (step) => {
      const count = screen.rows.length;
      if (count) select(((draft.cursor ?? (step > 0 ? -1 : 0)) + step + count) % count);
    };
    const pin = (row) =>
      select(row, draft.pinned.includes(row) ? draft.pinned.filter((own) => own !== row) : [...draft.pinned, row]);
    const ofValues = screen.queue === "values";

    const judge = (label, blamed) => (event) => {
      if (!glance.allows(event.timeStamp)) return onEarly();
      glance.hide();
      const rows = label === "wrong" ? blamed : [];
      const typed = Object.entries(draft.rightValues).filter(
        ([row, text]) => text && (!ofValues || rows.includes(Number(row))),
      );
      const right_values = label === "wrong" ? Object.fromEntries(typed) : {};
      session.label({ label, rows, right_values, note: draft.note.trim() }, draft);
    };
    const own = {
      ...Object.fromEntries(["correct", "wrong", "unclear", "skip"].map((label) => [label, judge(label, draft.rows)])),
      wrongAsWhole: judge("wrong", []),
      down: () => move(1),
      up: () => move(-1),
      pin: () => draft.cursor !== null && pin(draft.cursor),
      note: () => setEditing("note"),
      rightValue() {
        if (ofValues && draft.cursor === null) move(1);
        if (!ofValues || screen.rows.length) setEditing(draft.cursor ?? 0);
      },
      pageDown: () => pane.current.scrollBy({ top: pane.current.clientHeight * 0.7 }),
      pageUp: () => pane.current.scrollBy({ top: -pane.current.clientHeight * 0.7 }),
    };
    useLayoutEffect(() => {
      commands.current = own;
      return () => (commands.current = {});
    });
    useLayoutEffect(() => {
      glance.show(() => setSeen(true));
      return () => void glance.hide();
    }, []);
    useLayoutEffect(
      () => void list.current.querySelector(".cursor")?.scrollIntoView({ block: "nearest" }),
      [draft.cursor, editing],
    );

    const field = (name, title, value, onChange, onEnter) =>
      h(Field, {
        title,
        value,
        onChange,
        onEnter,
        editing: editing === name,
        onEdit: () => setEditing(name),
        onDone: () => setEditing(null),
      });
    const rightValue = (row, title) => {
      const onChange = (text) =>
        change({ rightValues: { ...draft.rightValues, [row]: text }, pinned: [...new Set([...draft.pinned, row])] });
      return field(row, title, draft.rightValues[row], onChange, own.wrong);
    };
    const rows = screen.rows.map(({ tree, ink }, row) => {
      const selected = draft.rows.includes(row);
      const className = [
        selected && "selected",
        draft.cursor === row && "cursor",
        draft.pinned.includes(row) && "pinned",
      ]
        .filter(Boolean)
        .join(" ");
      const onClick = (event) => (event.shiftKey ? select(row, draft.rows) : select(row));
      return h(
        "li",
        { key: row, className, onClick, style: { "--ink-tone": ink }, "aria-current": selected },
        h(Tree, { tree }),
        selected && rightValue(row, "Right value"),
      );
    });

    const words = WORDS[screen.queue];
    const parameters = [...new Set(draft.rows.map((row) => screen.rows[row].parameter))];
    const blamed = parameters.join(", ") || screen.wholeCallFlags;
    const verdicts = ["correct", "wrong", "unclear"].map((label, index) =>
      h(
        "button",
        { key: label, className: `verdict ${label}`, onClick: own[label] },
        key(index + 1),
        words[label],
        label === "wrong" && blamed && h("bdi", null, blamed),
      ),
    );
    const hint = (text, name, action) => h("button", { className: "hint", onClick: action }, key(text), name);
    return h(
      "div",
      { className: "item", "data-item": screen.id, "data-seen": seen || undefined },
      h(Conversation, { screen, row: draft.cursor, rows: draft.rows, pane }),
      h(
        "section",
        { className: "sheet", "aria-label": "The call" },
        h("header", null, h(Tree, { tree: screen.heading })),
        h(
          "div",
          { className: "scroller", ref: list },
          h(Tree, { tree: screen.history }),
          h(Tree, { tree: screen.flags }),
          rows.length > 0 && h("ol", { className: "values" }, rows),
          h(Tree, { tree: screen.evidence }),
        ),
        h(
          "footer",
          null,
          !ofValues && rightValue(0, "Right tool"),
          field("note", "Note", draft.note, (note) => change({ note })),
          h("p", null, session.setup.worklist === "disagreements" ? `Settle it. ${words.question}` : words.question),
          h("div", { className: "verdicts" }, verdicts),
          h(
            "div",
            { className: "hints" },
            rows.length > 1 && hint("j", "Next value", own.down),
            draft.rows.length > 0 && hint("w", "Wrong as a whole", own.wrongAsWhole),
            hint("v", ofValues ? "Right value" : "Right tool", own.rightValue),
            hint("n", "Note", own.note),
            hint("s", "Skip", own.skip),
          ),
        ),
      ),
    );
  }

  window.toolwatch = { ...window.toolwatch, reviewItem: { Item, WORDS } };
})();

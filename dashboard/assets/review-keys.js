// The desk's keyboard: which key means what, and which presses came too early to be meant for the shown item.
(() => {
  const GLANCE = 200; // ms; nobody reacts to what they see sooner, so an earlier key was typed blind

  const KEYS = [
    { keys: ["1"], action: "correct", help: "Correct" },
    { keys: ["2"], action: "wrong", help: "Wrong: the selected values, or else the whole call" },
    { keys: ["w"], action: "wrongAsWhole", help: "Wrong as a whole, whatever is selected" },
    { keys: ["3"], action: "unclear", help: "Unclear: the conversation does not tell" },
    { keys: ["j", "ArrowDown"], action: "down", help: "Select the next value" },
    { keys: ["k", "ArrowUp"], action: "up", help: "Select the previous value" },
    { keys: ["x"], action: "pin", help: "Keep this value selected, to blame several" },
    { keys: ["v"], action: "rightValue", help: "Type the right value; Enter saves it as wrong" },
    { keys: ["n"], action: "note", help: "Add a note" },
    { keys: ["s"], action: "skip", help: "Skip, and leave it to others" },
    { keys: ["u", "z"], action: "undo", help: "Undo, and go back" },
    { keys: [" ", "PageDown"], action: "pageDown", help: "Scroll the conversation down" },
    { keys: ["b", "PageUp"], action: "pageUp", help: "Scroll it back" },
    { keys: ["?"], action: "help", help: "Show these keys" },
    { keys: ["Enter"], action: "more" },
    { keys: ["Escape"], action: "close" },
  ];
  const REPEATABLE = ["down", "up", "pageDown", "pageUp"];

  // By place where the layout has no such character there: digits on AZERTY, letters in other scripts.
  function keyOf({ key, code, shiftKey }) {
    if (!shiftKey && /^Digit\d$/.test(code)) return code.at(-1);
    if (/^\P{ASCII}$/u.test(key) && code.startsWith("Key")) return code.at(-1).toLowerCase();
    return key.length === 1 ? key.toLowerCase() : key;
  }

  function actionOf(event) {
    const onControl = event.target.closest("a, button, summary") && ["Enter", " "].includes(event.key);
    const elsewhere =
      event.target.closest("input, textarea, select") || new URLSearchParams(location.search).has("call");
    if (onControl || elsewhere || event.metaKey || event.ctrlKey || event.altKey) return null;
    const action = KEYS.find(({ keys }) => keys.includes(keyOf(event)))?.action;
    return event.repeat && !REPEATABLE.includes(action) ? null : action;
  }

  /** Knows whether the shown item has been on the screen for a glance. */
  class Glance {
    #paintedAt = Infinity;
    #pressedAt = -Infinity;
    #turn = 0;

    hide() {
      this.#paintedAt = Infinity;
      return ++this.#turn;
    }

    show(onSeen) {
      const turn = this.hide();
      requestAnimationFrame(() => {
        if (turn !== this.#turn) return;
        this.#paintedAt = performance.now();
        setTimeout(() => turn === this.#turn && onSeen(), GLANCE + 1);
      });
    }

    /** `time` is when the key went down, which on a busy page is long before it is handled. A burst counts once. */
    allows(time) {
      const since = Math.max(this.#paintedAt, this.#pressedAt);
      this.#pressedAt = time;
      return time - since >= GLANCE;
    }
  }

  window.toolwatch = { ...window.toolwatch, reviewKeys: { KEYS, actionOf, Glance } };
})();

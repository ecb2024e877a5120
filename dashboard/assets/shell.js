// The URL is the dashboard's state. This file changes it, and tells Dash.
(() => {
  window.dash_clientside ??= {};
  const dash = window.dash_clientside;
  const root = document.documentElement;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const parameter = (name) => new URLSearchParams(location.search).get(name);
  const announceAddress = () => dash.set_props("location", { data: location.href });
  const redraw = () => dash.set_props("redraw", { data: Date.now() });

  // Time zone

  const inUtc = () => localStorage.getItem("toolwatch-utc") === "true";
  const fromClock = (text) => new Date(text.replace(" ", "T").padEnd(16, "T00:00") + (inUtc() ? "Z" : ""));
  const asText = (time) => time.toISOString().replace(/\.\d+/, "");

  function announceZone() {
    const zone = inUtc() ? "UTC" : Intl.DateTimeFormat().resolvedOptions().timeZone;
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store needs HTTPS, and would set it too late.
    document.cookie = `toolwatch_zone=${encodeURIComponent(zone)}; path=/; samesite=lax`;
  }
  announceZone();

  // Moving about

  function go(href, { replace = false } = {}) {
    const url = new URL(href, location.href);
    if (url.origin !== location.origin) return;
    for (const menu of all("details.menu[open]")) menu.open = false;
    if (url.href === location.href) return;
    const moved = ["tool", "cursor"].some((name) => url.searchParams.get(name) !== parameter(name));
    if (moved || url.pathname !== location.pathname) scrollTo(0, 0);
    history[replace ? "replaceState" : "pushState"]({}, "", url);
    announceAddress();
  }

  addEventListener("popstate", announceAddress);

  function changed(changes, href = location.href) {
    const url = new URL(href, location.href);
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) url.searchParams.delete(name);
      else url.searchParams.set(name, value);
    }
    url.search = url.searchParams.toString().replaceAll("%3A", ":");
    return url;
  }

  const during = (start, end, href) => changed({ range: null, cursor: null, call: null, start, end }, href);
  const openCall = (call) => go(changed({ call }), { replace: call !== null && parameter("call") !== null });

  function markOpenCall() {
    for (const row of all("tr[data-call]")) row.classList.toggle("open", row.dataset.call === parameter("call"));
  }

  const actions = {
    close: () => openCall(null),
    theme() {
      const newValue = root.dataset.mantineColorScheme === "dark" ? "light" : "dark";
      const key = "mantine-color-scheme-value";
      localStorage.setItem(key, newValue);
      dispatchEvent(new StorageEvent("storage", { key, newValue, storageArea: localStorage }));
    },
    zone() {
      localStorage.setItem("toolwatch-utc", !inUtc());
      announceZone();
      redraw();
    },
    async copy(button) {
      const text = button.parentElement.querySelector("pre");
      // Without HTTPS there is no clipboard to write to, but a selection can be copied.
      if (navigator.clipboard) {
        await navigator.clipboard.writeText(text.textContent);
      } else {
        getSelection().selectAllChildren(text);
        document.execCommand("copy");
      }
      button.classList.add("copied");
      setTimeout(() => button.classList.remove("copied"), 1500);
    },
  };

  document.addEventListener("click", (event) => {
    for (const menu of all("details.menu[open]")) menu.open = menu.contains(event.target);
    const target = event.target.closest("a, button, input, label, summary, tr[data-to], tr[data-call]");
    if (!target || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    if (target.tagName === "TR" && !getSelection().isCollapsed) return;
    const { action, call, to, page } = target.dataset;
    if (action) actions[action]?.(target);
    else if (call) openCall(call);
    else if (to || page !== undefined) go(to ?? target.href);
    else return;
    event.preventDefault();
    document.querySelector(`[data-place="${target.dataset.scroll}"]`)?.scrollIntoView({ behavior: "smooth" });
  });

  document.addEventListener("submit", (event) => {
    if (event.target.dataset.action !== "period") return;
    event.preventDefault();
    const { start, end } = event.target.elements;
    go(during(...[start, end].map(({ value }) => (value ? asText(fromClock(value)) : null))));
  });

  document.addEventListener("keydown", (event) => {
    if (event.target.closest("input, textarea, select") || event.metaKey || event.ctrlKey || event.altKey) return;
    if (event.key === "Escape") return openCall(null);
    const rows = all("#page tr[data-call]");
    const direction = { j: 1, k: -1 }[event.key];
    const next = direction && rows[rows.findIndex((row) => row.dataset.call === parameter("call")) + direction];
    if (!next) return;
    openCall(next.dataset.call);
    next.scrollIntoView({ block: "nearest" });
  });

  // Client-side callbacks

  function triggers() {
    const fired = dash.callback_context.triggered.filter(({ prop_id }) => prop_id.startsWith("{"));
    return fired.map(({ prop_id, value }) => ({ id: JSON.parse(prop_id.slice(0, prop_id.lastIndexOf("."))), value }));
  }

  let pointer = null;
  addEventListener("pointerdown", (event) => (pointer = event), true);

  // A click reports every series in its bucket. Each point's box is at the top of its bar, or on its line.
  function pointUnderPointer(plot, points) {
    const y = pointer.clientY - plot.getBoundingClientRect().top + plot.offsetTop;
    const stacked = plot.data.at(-1).type === "bar";
    const distance = ({ bbox }) => Math.abs(y - bbox.y0) + (stacked && bbox.y0 > y + 1 ? 1000 : 0);
    return points.filter((point) => point.y && point.bbox).sort((a, b) => distance(a) - distance(b))[0] ?? points[0];
  }

  dash.shell = {
    splitAddress(_href, address, call) {
      const url = changed({ call: null });
      const unlessSame = (now, before) => (now === (before ?? null) ? dash.no_update : now);
      root.classList.remove("refreshing");
      markOpenCall();
      return [unlessSame(url.pathname + url.search, address), unlessSame(parameter("call"), call)];
    },
    goTo: (destination) => go(destination.href),
    setParameters() {
      for (const { id, value } of triggers()) {
        if ((value ?? "") === id.drawn) continue;
        const wanted = value === "\u2400" ? "" : value || null;
        go(changed({ [id.parameter]: wanted, cursor: null, call: null }));
      }
    },
    zoom() {
      for (const { value } of triggers()) {
        const ends = [0, 1].map((side) => value?.[`xaxis.range[${side}]`]);
        if (!ends.every((end) => typeof end === "string")) continue;
        const [start, end] = ends.map((text) => fromClock(text) / 60000);
        go(during(...[Math.floor(start), Math.ceil(end)].map((minutes) => asText(new Date(minutes * 60000)))));
      }
    },
    followPoint() {
      for (const { value } of triggers()) {
        const plot = pointer?.target.closest?.(".js-plotly-plot");
        if (!plot || !value?.points.length) continue;
        const { curveNumber, customdata } = pointUnderPointer(plot, value.points);
        const to = plot.data[curveNumber].meta?.to;
        const period = value.points.find((point) => point.curveNumber === 0)?.customdata;
        if (to && period) go(during(period[0], period[1], to));
        else if (String(customdata?.[0]).startsWith("/")) go(customdata[0]);
      }
      pointer = null;
    },
  };

  window.toolwatch = { ...window.toolwatch, go, changed, redraw };
})();

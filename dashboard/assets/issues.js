// Sends the forms of `issues/forms.py` to the API, and gives the inbox its keys.
(() => {
  const STATE_KEYS = { r: "resolved", m: "muted", d: "dismissed", u: "open" };
  let isSending = false;

  function notify(text, kind) {
    const props = { children: text, className: `notice ${kind}`, id: `notice-${Date.now()}` };
    window.dash_clientside.set_props("notice", { children: { namespace: "dash_html_components", type: "Div", props } });
  }

  async function reasonOf(response) {
    const { detail } = await response.json().catch(() => ({}));
    return typeof detail === "string" ? detail : (detail?.[0]?.msg ?? `The server answered ${response.status}.`);
  }

  // Resolves to whether the request succeeded. While one is under way, no other is sent.
  async function send(method, path, body, done) {
    if (isSending) return false;
    isSending = true;
    try {
      const headers = { "content-type": "application/json" };
      const response = await fetch(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      notify(response.ok ? done : await reasonOf(response), response.ok ? "done" : "failed");
      if (response.ok) window.toolwatch.redraw();
      return response.ok;
    } catch {
      notify("Toolwatch is not answering, so this may not have been saved.", "failed");
      return false;
    } finally {
      isSending = false;
    }
  }

  // "shop/*, refund" is every tool of shop, and refund in any service.
  function rulesIn(text) {
    const rules = text.split(",").filter((rule) => rule.trim());
    return rules.map((rule) => {
      const slash = rule.lastIndexOf("/");
      return { service: rule.slice(0, Math.max(slash, 0)), tool: rule.slice(slash + 1) };
    });
  }

  function bodyOf(form) {
    const body = JSON.parse(form.dataset.fixed);
    for (const [field, value] of new FormData(form)) {
      if (field === "rules") body.rules = rulesIn(value);
      else if (value || field === "owner") body[field] = value; // an empty owner is nobody
    }
    return body;
  }

  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (!form.dataset.request) return;
    event.preventDefault();
    const [method, path] = form.dataset.request.split(" ");
    if (method === "DELETE" && !confirm("Delete it? This cannot be undone.")) return;
    const { name = "", ...body } = bodyOf(form);
    if (await send(method, path.replace("{name}", encodeURIComponent(name)), body, form.dataset.done)) form.reset();
  });

  // The second click of a double click may land on the button that has replaced the first one.
  document.addEventListener(
    "click",
    (event) => {
      if (event.detail > 1 && event.target.closest(".api-form button")) event.preventDefault();
    },
    true,
  );

  function pressInInbox(key) {
    const titles = [...document.querySelectorAll("a[data-issue]")];
    const chosen = titles.indexOf(document.activeElement);
    const step = { j: 1, k: -1 }[key];
    if (step) titles[Math.max(0, chosen + step)]?.focus();
    if (STATE_KEYS[key] && chosen >= 0) {
      const { issue } = titles[chosen].dataset;
      send("PATCH", `/issues/${issue}`, { state: STATE_KEYS[key] }, `Issue #${issue} is ${STATE_KEYS[key]}.`);
    }
  }

  document.addEventListener("keydown", (event) => {
    if (event.metaKey || event.ctrlKey || event.altKey || event.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey && event.target.matches(".api-form textarea")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    }
    if (event.target.closest("input, textarea, select") || (event.repeat && STATE_KEYS[event.key])) return;
    if (event.key === "/" && document.querySelector(".issue-filters")) {
      event.preventDefault();
      document.querySelector(".issue-filters input").focus();
    }
    if (document.querySelector(".issue-inbox")) pressInInbox(event.key);
  });
})();

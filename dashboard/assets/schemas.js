// Replay what is in the editor, or put an offered fix there first.
window.dash_clientside = window.dash_clientside || {};
window.dash_clientside.schemas = {
  requestReplay(_run, _fixes, typed, page) {
    const { triggered, triggered_id: pressed } = window.dash_clientside.callback_context;
    if (!triggered.some((input) => input.value)) throw window.dash_clientside.PreventUpdate;
    const text = pressed === "replay-run" ? typed : page.texts[pressed["replay-fix"]];
    document.getElementById("replay-result").closest(".card").scrollIntoView({ block: "nearest", behavior: "smooth" });
    return [text, { text: text || "", service: page.service, at: Date.now() }];
  },
};

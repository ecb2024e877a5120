// Enter in a form presses its submit button, which Dash hears. The browser must not also load a page.
document.addEventListener("submit", (event) => {
  if (event.target.matches(".alert-form")) event.preventDefault();
});

// Draws the trees that `components/elements.py` sends. Text is only ever a React child, so it cannot become markup.
(() => {
  const { createElement: h, Fragment, useState } = React;

  function draw(node, live) {
    if (typeof node === "string") return node;
    if (typeof node === "number") return live[node];
    const [tag, { order, ...properties }, ...children] = node;
    if (tag === "Table") return h(Table, { ...properties, rows: children, live });
    return h(tag, properties, ...children.map((child) => draw(child, live)));
  }

  const textOf = (node) =>
    Array.isArray(node) ? node.slice(2).map(textOf).join("") : typeof node === "string" ? node : "";
  const collator = new Intl.Collator(undefined, { numeric: true });

  function sorted(rows, column, descending, numeric) {
    const orderOf = (row) => {
      const cell = row[column + 2];
      return cell[1].order ?? (numeric ? parseFloat(textOf(cell).replace(/[,<>]/g, "")) || 0 : textOf(cell));
    };
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    return rows
      .map((row) => [orderOf(row), row])
      .sort(([a], [b]) => (descending ? compare(b, a) : compare(a, b)))
      .map(([, row]) => row);
  }

  function Table({ columns, rows, live, sortable, foldAfter }) {
    const [sort, setSort] = useState(null);
    const [unfolded, setUnfolded] = useState(false);
    const by = columns.findIndex(({ title }) => title === sort?.title);
    const ordered = by < 0 ? rows : sorted(rows, by, sort.descending, columns[by].numeric);
    const folded = foldAfter && !unfolded && rows.length > foldAfter;
    const heads = columns.map(({ title, className, numeric, width, about }, index) => {
      const direction = index !== by ? undefined : sort.descending ? "descending" : "ascending";
      const onClick = () => setSort({ title, descending: index === by ? !sort.descending : numeric });
      const content = sortable && title ? h("button", { onClick }, title) : title;
      return h("th", { className, title: about, style: { width }, "aria-sort": direction }, content);
    });
    const body = (folded ? ordered.slice(0, foldAfter) : ordered).map((row) => draw(row, live));
    return h(
      "div",
      { className: "table" },
      h("table", null, h("thead", null, h("tr", null, ...heads)), h("tbody", null, ...body)),
      folded && h("button", { className: "unfold", onClick: () => setUnfolded(true) }, `Show all ${rows.length}`),
    );
  }

  function Markup({ tree, children }) {
    const live = [children].flat();
    return h(Fragment, null, ...tree.map((node) => draw(node, live)));
  }

  window.toolwatch = { ...window.toolwatch, Markup };
})();

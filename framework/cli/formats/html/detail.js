// The right-hand pane: everything about one test.

function changeRow(change) {
  const most = Math.max(change.before ?? 0, change.now ?? 0);
  return html("tr", { class: change.status },
    html("td", { title: change.meaning }, html("code", {}, change.metric)),
    html("td", {}, change.beforeText),
    html("td", {}, change.now === null ? absent(change.nowText) : change.nowText),
    html("td", { class: "toned" }, change.changeText),
    html("td", {}, bar(most, ["before", change.before]), bar(most, ["now", change.now])));
}

function changesSection(entry) {
  if (entry.changes.length === 0) return null;
  const headings = ["Metric", "Baseline", "Now", "Change", ""];
  const same = entry.changes.filter((change) => change.status === "unchanged");
  const different = entry.changes.filter((change) => change.status !== "unchanged");
  return section(`comparison ${entry.status}`,
    ["Baseline against now", html("small", {}, entry.baseline),
      different.length > 0 && legend(["before", "baseline"], ["now", "now"])],
    different.length > 0 && table("changes", headings, different.map(changeRow)),
    same.length > 0 && html("details", {},
      html("summary", {}, `${count(same.length, "metric")} as recorded`),
      table("changes", headings, same.map(changeRow))));
}

function trafficSection(entry) {
  if (entry.traffic.length === 0) return null;
  const cells = entry.traffic.flatMap((row) => row.levels).filter((cell) => cell?.bytes);
  const most = Math.max(...cells.map((cell) => cell.bytes));
  const level = (cell) => {
    if (!cell) return html("td", { class: "muted", title: "No metric covers this" }, "–");
    if (!cell.text) return html("td", { title: cell.metric }, absent("not measured"));
    return html("td", { title: cell.metric }, cell.text,
      cell.bytes > 0 && costBar(most, cell.bytes, cell.idealBytes));
  };
  return section("traffic",
    ["Traffic at each level", html("small", {}, "bars are bytes, on one scale")],
    table("levels", ["", "Requests", "L1 and shared memory", "L2", "DRAM"],
      entry.traffic.map((row) =>
        html("tr", {}, html("th", {}, row.name), row.levels.map(level)))));
}

// The cells that say how some memory is read, or written.
function useCells(use, most) {
  const sectors = (value) => value === null ? absent("not known") : count(value, "sector");
  const lines = use.lines.map((line) =>
    html("div", {}, html("code", {}, line.place), " ",
      html("small", {}, `${line.what}: ${number(line.sectors)}`)));
  return [
    html("td", {}, `${use.verb}s`),
    html("td", {}, sectors(use.footprint)),
    html("td", {}, sectors(use.touched),
      use.times !== null && costBar(most, use.touched, use.footprint)),
    html("td", {}, use.times === null ? "–" : `${number(use.times)}×`),
    html("td", {}, lines, use.moreLines > 0 && html("small", {}, `and ${use.moreLines} more`)),
  ];
}

function buffersSection(entry) {
  if (entry.buffers.length === 0) return null;
  const most = Math.max(...entry.buffers.flatMap((row) => row.uses).map((use) => use.touched ?? 0));
  const rows = entry.buffers.map(({ name, sectors, uses }) => {
    const used = uses.filter((use) => use.touched !== 0);
    const heading = html("th", { rowspan: Math.max(used.length, 1) }, name === null
      ? "All global memory"
      : [html("code", {}, name), " ", html("small", {}, count(sectors, "sector"))]);
    if (used.length === 0) {
      return html("tr", {}, heading, html("td", { class: "muted", colspan: 5 }, "not touched"));
    }
    return used.map((use, index) => html("tr", {}, index === 0 && heading, useCells(use, most)));
  });
  return section("buffers",
    ["Traffic on each buffer", legend(["ideal", "first time"], ["excess", "again"])],
    table("levels uses", ["", "", "Footprint", "In all", "Each sector", "Lines"], rows));
}

const TOKENS = new RegExp(
  "(//.*)|\\b(__\\w+__|auto|bool|char|const|constexpr|do|double|else|float|for|if|int|long|" +
  "return|short|struct|template|typename|unsigned|void|while)\\b");

// Splitting on two groups gives plain text, comment and keyword in turn.
const highlight = (text) =>
  html("code", {}, text.split(TOKENS).map((part, index) =>
    part && html("span", { class: [null, "comment", "keyword"][index % 3] }, part)));

const accessesOf = (entry) => entry.kernels.flatMap((kernel) => kernel.accesses);

// Of some accesses, such as texture fetches, only the requests are known.
const isPriced = (access) => access.transactions !== null;

const isWasteful = (access) =>
  isPriced(access) && (access.ideal === null || access.transactions > access.ideal);

function costButton(access, most, draw) {
  if (!isPriced(access)) {
    return html("button", { class: "cost", title: "Its cost is not measured", disabled: "" },
      html("span", {}, access.what), html("span"),
      html("span", { class: "muted" }, count(access.requests, "request")));
  }
  const each = (sum) => number(sum / Math.max(access.requests, 1), 1);
  const ideal = access.ideal === null ? "" : `, ideal ${number(access.ideal)}`;
  const total = count(access.transactions, access.noun);
  const attributes = {
    class: "cost",
    title: `${count(access.requests, "request")}, ${total}${ideal}`,
    disabled: access.offsets ? null : "",
    onclick: () => draw(access),
  };
  return html("button", attributes,
    html("span", {}, access.what),
    costBar(most, access.transactions, access.ideal ?? 0),
    html("span", {},
      html("b", { class: isWasteful(access) ? "toned" : null }, each(access.transactions)),
      access.ideal !== null && html("span", { class: "muted" }, ` / ${each(access.ideal)}`)));
}

// The whole stacks of a line's accesses, closed until they are asked for. Equal ones are shown once.
function foldedStacks(accesses) {
  const byFrames = new Map(accesses.filter((access) => access.folded).map((access) =>
    [access.folded.frames.join("\n"), access]));
  return [...byFrames.values()].map(({ what, folded: { hidden, lead, frames } }) =>
    html("details", {},
      html("summary", {}, count(hidden, "more frame"), byFrames.size > 1 && `, of the ${what}`),
      frames.map((frame, depth) => html("code", { class: depth === lead ? "lead" : null }, frame))));
}

// A line's row, and under it the functions that it inlines, the frames that are folded away, any
// doubt about it, and the cures.
function sourceRows(line, text, accesses, most, draw) {
  const kind = accesses.length === 0 ? null : `costly${accesses.some(isWasteful) ? " hot" : ""}`;
  const remark = (role, content) =>
    html("tr", { class: kind }, html("td"), html("td", { class: role, colspan: 2 }, content));
  return [
    html("tr", { class: kind },
      html("td", { class: "line" }, html("code", {}, line || "")),
      html("td", { class: "text", colspan: kind ? 1 : 2 },
        text === null ? absent("source not available") : highlight(text)),
      kind && html("td", { class: "costs" }, accesses.map((each) => costButton(each, most, draw)))),
    distinct(accesses.flatMap((access) => access.inlined)).map((frame) =>
      remark("text inlined", html("code", {}, `  ↳ ${frame}`))),
    foldedStacks(accesses).map((stack) => remark("folded", stack)),
    distinct(accesses.map((access) => access.callers)).map((callers) =>
      remark("doubt", `caller uncertain: ${callers}`)),
    distinct(accesses.map((access) => access.cure)).map((cure) => remark("cure", cure)),
  ];
}

function kernelSection(kernel, excerpts, draw) {
  const most = Math.max(...kernel.accesses.map((access) => access.transactions ?? 0));
  const shown = kernel.excerpts.map((index) => excerpts[index]);
  const rows = shown.map(({ file, first, lines }, at) => [
    html("tr", { class: "file" },
      html("td", { colspan: 2 }, file === shown[at - 1]?.file ? "⋯" : file),
      html("td", { class: "costs" }, at === 0 && "total, and actual / ideal for each request")),
    lines.map((text, step) => {
      const here = kernel.accesses.filter((at) => at.file === file && at.line === first + step);
      return sourceRows(first + step, text, here, most, draw);
    }),
  ]);
  const heading = [html("code", {}, kernel.name), html("small", {}, kernel.facts),
    legend(["ideal", "ideal"], ["excess", "excess"])];
  return section("kernel", heading, table("source", null, rows));
}

function renderDetail(entry, excerpts) {
  const drawing = html("section", { class: "drawing" });
  const drawable = accessesOf(entry).filter((access) => access.offsets);
  const excess = (access) => access.transactions - access.ideal;
  const worst = drawable.reduce((a, b) => (excess(b) > excess(a) ? b : a), drawable[0]);
  const draw = (access) => drawing.replaceChildren(
    html("h3", {}, access === worst && excess(worst) > 0 ? "The worst access" : "One request",
      html("small", {}, `${access.what} at ${access.place}`)),
    drawLanes(access, entry.isOldGpu));
  const drawAndShow = (access) => {
    draw(access);
    drawing.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  if (worst) draw(worst);
  return [
    html("div", { class: "title" }, html("h2", {}, entry.name),
      html("span", { class: `pill ${entry.status}` }, entry.status),
      html("span", { class: `pill ${entry.backend}` }, entry.origin),
      html("small", {}, entry.where)),
    entry.notes.map((note) => html("p", { class: "note" }, note)),
    changesSection(entry),
    buffersSection(entry),
    entry.kernels.map((kernel) => kernelSection(kernel, excerpts, drawAndShow)),
    worst && drawing,
    trafficSection(entry),
  ];
}

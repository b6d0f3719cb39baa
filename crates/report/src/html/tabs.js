const sections = [...document.querySelectorAll(".stacks")];
const bar = document.createElement("nav");
const add = (tag, properties) => bar.appendChild(Object.assign(document.createElement(tag), properties));
const tabs = sections.map((section, index) =>
  add("button", { textContent: section.firstChild.textContent.split(/: | \(/)[0], onclick: () => show(index) }),
);
const matched = add("output");
const search = add("input", { type: "search", placeholder: "Find a function", ariaLabel: "Find a function", oninput: () => show(shown) });
let shown = 0;

function show(chosen) {
  shown = chosen;
  sections.forEach((section, index) => {
    section.hidden = index !== chosen;
    tabs[index].setAttribute("aria-pressed", index === chosen);
  });
  const share = searches[chosen](search.value);
  matched.textContent = search.value ? `${share.toFixed(1)}% matches` : "Click a box to zoom";
}

if (sections.length > 0) {
  sections[0].before(bar);
  show(0);
}

for (const link of document.querySelectorAll(".lead a")) {
  const { table, function: name, from, to } = link.dataset;
  link.addEventListener("click", () => {
    if (table) {
      search.value = name;
      return show(Number(table));
    }
    const mark = Object.assign(document.querySelector(".mark"), { hidden: false });
    Object.assign(mark.style, { left: `${from}%`, width: `${to - from}%` });
  });
}

"use strict";
// Boxes are in the order of a walk from the root, so a box's callees follow it.
function enliven(graph) {
  const boxes = [...graph.children].map((element) => {
    const [x, y, width] = ["x", "y", "width"].map((name) => parseFloat(element.getAttribute(name)));
    const [name, label] = [element.firstChild.textContent.split("\n")[0], element.lastChild.textContent];
    return { element, x, y, width, name, label };
  });
  const path = [];
  for (const box of boxes) {
    while (path.length > 0 && path.at(-1).y >= box.y) path.pop();
    box.caller = path.at(-1);
    path.push(box);
    box.element.addEventListener("click", () => zoom(box));
  }

  function zoom(chosen) {
    const [callers, inside] = [new Set(), new Set([chosen])];
    for (let box = chosen.caller; box; box = box.caller) callers.add(box);
    const pixels = graph.getBoundingClientRect().width / 100;
    for (const box of boxes) {
      if (inside.has(box.caller)) inside.add(box);
      const { element } = box;
      const [x, width] = callers.has(box) ? [0, 100] : [box.x - chosen.x, box.width].map((it) => (100 * it) / chosen.width);
      element.setAttribute("x", `${x}%`);
      element.setAttribute("width", `${width}%`);
      element.classList.toggle("caller", callers.has(box));
      element.classList.toggle("outside", !callers.has(box) && !inside.has(box));
      element.classList.toggle("narrow", width * pixels < 24);
      element.lastChild.textContent = box.name.length * 7 < width * pixels ? box.name : box.label;
    }
  }

  // Returns the percentage of the graph that is at or under a match.
  return (text) => {
    let share = 0;
    for (const box of boxes) {
      const matches = text !== "" && box.caller !== undefined && box.name.toLowerCase().includes(text.toLowerCase());
      box.element.classList.toggle("match", matches);
      if (matches && !box.caller.isCounted) share += box.width;
      box.isCounted = matches || box.caller?.isCounted;
    }
    return share;
  };
}

const searches = [...document.querySelectorAll(".flame")].map(enliven);
const link = document.querySelector(".alone .search");
if (link) {
  document.documentElement.setAttribute("width", "100%");
  link.textContent = "Search";
  link.addEventListener("click", () => {
    const text = prompt("Mark the functions whose names contain:") ?? "";
    const share = searches[0](text);
    link.textContent = text ? `${text}: ${share.toFixed(1)}%` : "Search";
  });
}

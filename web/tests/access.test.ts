// Contrast, and the keyboard alone.

import { expect } from "vitest";
import { report, test } from "./support/app";

const LEAST_CONTRAST = 4.5;

/** Runs in the page. Each text whose contrast is lower than `least`, by WCAG's formula. Disabled and invisible controls are exempt. */
function faintTexts(least: number): string[] {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminanceAfter(colour: string, opacity = 1): number {
    if (!pen) throw new Error("no canvas");
    Object.assign(pen, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    const linear = (part: number): number => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red = 0, green = 0, blue = 0] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const hasText = (element: Element): boolean =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim() !== "");
  const shown = [...document.body.querySelectorAll("*")].filter((it) => hasText(it) && it.checkVisibility());
  return shown.flatMap((element) => {
    const styles = [];
    for (let at: Element | null = element; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
    const behind = styles.map(({ backgroundColor }) => luminanceAfter(backgroundColor)).at(-1) ?? 0;
    const opacity = styles.reduce((product, style) => product * Number(style.opacity), 1);
    const letters = luminanceAfter(getComputedStyle(element).color, opacity);
    const contrast = Math.max(letters / behind, behind / letters);
    const isExempt = opacity === 0 || element.closest(":disabled, .switch:has(:disabled)");
    return contrast < least && !isExempt ? [`${element.className} “${element.textContent}”: ${contrast}`] : [];
  });
}

test("every text has enough contrast, in both themes", async (app) => {
  await app.open("range=1_400000000&symbol=tokenize&kinds=zero-fill&event=0", ["run.heft", "small.heft"]);
  expect((await app.page.evaluate(faintTexts, 21)).length).toBeGreaterThan(50);
  for (const colorScheme of ["light", "dark"] as const) {
    await app.page.emulateMedia({ colorScheme });
    await app.click("Trace");
    const steps = (await app.texts("[role=tab]")).map((name) => () => app.tab(name));
    for (const step of [...steps, () => app.click("Compare"), () => app.click("Record")]) {
      await step();
      expect(await app.page.evaluate(faintTexts, LEAST_CONTRAST)).toEqual([]);
    }
  }
});

test("the keyboard alone leads from a lane to a finding, its stacks and a frame", async (app) => {
  await app.open();
  async function tabTo(selector: string): Promise<void> {
    for (let presses = 0; (await app.page.locator(`${selector}:focus`).count()) === 0; presses++) {
      expect(presses, `${selector} cannot be reached`).toBeLessThan(150);
      await app.page.keyboard.press("Tab");
    }
  }
  await tabTo('[data-lane="heap"] button');
  await app.press("Enter");
  await app.press("Tab");
  await app.press("v");
  expect(app.field("pids")).not.toBe("");
  await tabTo(".highlight .links > :first-child");
  await app.press("Enter");
  const total = await app.total();
  expect(total).toBe(
    report(`--metric live --at peak --pid ${app.field("pids")} --focus ^${app.field("through")}$`).total,
  );
  await app.press("f");
  await tabTo(".flame-scroller");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp"]) await app.press(key);
  expect(await app.tooltip()).toMatch(/^indexer/);
  await app.press("Enter");
  expect(app.field("inside")).not.toBe("");
  await app.press("2");
  await tabTo(".legend button:last-child");
  await app.press("Enter");
  expect(await app.page.locator(".stack [aria-current=true]").count()).toBeGreaterThan(0);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { frame, frames, incident, scratch, tmprof, withPage } from "./support.mjs";

const reports = Object.fromEntries(
  ["regex", "gc-pressure", "crash-loop", "odd-task-names"].map((name) => [
    name,
    JSON.parse(tmprof("report", incident(name), "-o", name, "--format", "json")),
  ]),
);

for (const [name, report] of Object.entries(reports)) {
  test(`${name}: the first screen holds the verdict, the chain, the evidence and the action`, () =>
    withPage(`${name}/report.html`, async (page) => {
      assert.equal(await page.textContent("h1"), report.verdict.headline);
      for (const part of ["#copy", "#verdict .chain", "#evidence li", "#advice li"]) {
        const box = await page.locator(part).first().boundingBox();
        assert.ok(box.y + box.height <= 800, `${part} ends at ${box.y + box.height}`);
      }
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      const tasks = await page.locator("#subtasks th").evaluateAll((cells) => cells.map((cell) => cell.title));
      assert.deepEqual(tasks, report.tasks.map((task) => task.name));
    }));
}

test("with scripts off, the verdict, tables, charts and the culprit's flame graph still show", () =>
  withPage(
    "regex/report.html",
    async (page) => {
      for (const part of ["h1", "#functions td", ".job-graph svg", "#times svg", "#timeline figure", "#gc figure", ".blamed"]) {
        assert.ok(await page.locator(part).first().isVisible(), part);
      }
      assert.match(await page.textContent(".job-graph"), /CULPRIT/);
      assert.ok((await frames(page)).some((each) => each.name === reports.regex.verdict.function));
      assert.equal(await page.locator("button:visible, select:visible, input:visible").count(), 0);
    },
    { javaScriptEnabled: false },
  ));

test("the button copies summary.md, also without the clipboard API", () =>
  withPage(
    "regex/report.html",
    async (page) => {
      const summary = readFileSync(path.join(scratch, "regex/summary.md"), "utf8");
      for (const hideApi of [false, true]) {
        await page.reload();
        await page.evaluate(async (hide) => {
          window.clipboard = navigator.clipboard;
          await window.clipboard.writeText("");
          if (hide) Object.defineProperty(navigator, "clipboard", { value: undefined });
        }, hideApi);
        await page.click("#copy");
        await page.getByText("Copied", { exact: true }).waitFor();
        assert.equal(await page.evaluate(() => window.clipboard.readText()), summary);
      }
    },
    { permissions: ["clipboard-read", "clipboard-write"] },
  ));

test("the flame graph opens on the culprit with the fault outlined, and widens to the job", () =>
  withPage("regex/report.html", async (page) => {
    const guilty = await frame(page, reports.regex.verdict.function);
    assert.ok(await guilty.locator("rect").getAttribute("stroke"));
    const [culprit, task] = await frames(page);
    assert.equal(task.name, reports.regex.verdict.task);
    await page.selectOption("[name=task]", "");
    assert.ok((await frames(page))[0].samples > culprit.samples);
  }));

test("tables sort and filter", () =>
  withPage("gc-pressure/report.html", async (page) => {
    const firstJvm = () => page.locator("#jvms td").first().textContent();
    await page.getByRole("button", { name: "Full GCs" }).click();
    assert.ok((await firstJvm()).startsWith(reports["gc-pressure"].verdict.taskmanagers[0]));
    await page.getByRole("button", { name: "Full GCs" }).press("Enter");
    assert.ok(!(await firstJvm()).startsWith(reports["gc-pressure"].verdict.taskmanagers[0]));

    await page.click("#inputs summary");
    await page.fill("[data-filters]", "tm-2 gc.log");
    assert.equal(await page.locator("#files tbody tr:visible").count(), 1);
  }));

test("the page follows a dark system, prints light, and fits a phone", () =>
  withPage(
    "regex/report.html",
    async (page) => {
      const ink = () => page.evaluate(() => Number(getComputedStyle(document.body).color.match(/\d+/)[0]));
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      assert.ok((await ink()) > 200);
      await page.emulateMedia({ media: "print" });
      assert.ok((await ink()) < 60);
      assert.ok(!(await page.isVisible("#copy")));
    },
    { colorScheme: "dark", viewport: { width: 400, height: 800 } },
  ));

test("the page's policy forbids requests", () => {
  const page = readFileSync(path.join(scratch, "regex/report.html"), "utf8");
  assert.match(page, /<meta http-equiv="Content-Security-Policy" content="default-src 'none';/);
});

// What the browser tests share: the program, a scratch folder, and headless Chromium from PATH or $CHROMIUM.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = path.resolve(path.dirname(fileURLToPath(import.meta.url)), "../..");
const program = path.resolve(process.env.TMPROF ?? path.join(root, "build/release/tmprof"));

export const scratch = mkdtempSync(path.join(tmpdir(), "tmprof-browser-"));

/** Runs tmprof in the scratch folder, and returns its stdout. */
export function tmprof(...args) {
  return execFileSync(program, args, { cwd: scratch, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

/** The path of a recording in testdata/incidents. */
export function incident(name) {
  return path.join(root, "testdata/incidents", `${name}.tar.xz`);
}

/** A new folder below the scratch folder. */
export function folder(name) {
  mkdirSync(path.join(scratch, name), { recursive: true });
  return path.join(scratch, name);
}

function findChromium() {
  const names = process.env.CHROMIUM ? [process.env.CHROMIUM] : ["chromium", "chromium-browser", "google-chrome"];
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = names.flatMap((name) => folders.map((dir) => path.resolve(dir, name))).find(existsSync);
  assert.ok(found, `${names[0]} is not on PATH: install Chromium, or set CHROMIUM`);
  return found;
}

const browser = await chromium.launch({ executablePath: findChromium() });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Opens a file of the scratch folder at 1280x800 and hands the page to `body`. Fails if the page logs an
 * error, opens an alert or makes a request. `options` are those of Playwright's newContext().
 */
export async function withPage(file, body, options = {}) {
  const url = pathToFileURL(path.join(scratch, file)).href;
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(`request: ${request.url()}`));
  page.on("dialog", (dialog) => dialog.type() === "prompt" || (faults.push(dialog.message()), dialog.dismiss()));
  try {
    await page.goto(url);
    await body(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

/** The drawn frames of a flame graph, as {name, samples, width, y}. */
export function frames(page) {
  return page.locator(".frames > g").evaluateAll((groups) =>
    groups.map((group) => {
      const [, name, count] = group.firstElementChild.textContent.match(/^(.*) \(([\d,]+) [^(]*%\)/s);
      const { width, y } = group.querySelector("rect").getBoundingClientRect();
      return { name, samples: Number(count.replaceAll(",", "")), width, y };
    }),
  );
}

/** The widest frame of that name, to click or hover. */
export async function frame(page, name) {
  const all = await frames(page);
  const widest = all.filter((each) => each.name === name).sort((a, b) => b.width - a.width)[0];
  assert.ok(widest, `no frame is called ${name}`);
  return page.locator(".frames > g").nth(all.indexOf(widest));
}

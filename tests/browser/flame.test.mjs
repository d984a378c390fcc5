import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { folder, frame, frames, tmprof, withPage } from "./support.mjs";

const task = (name, tid) =>
  `[${name} tid=${tid}];java.lang.Thread.run;org.apache.flink.runtime.taskmanager.Task.run;` +
  "org.apache.flink.streaming.runtime.tasks.StreamTask.invoke;" +
  "org.apache.flink.streaming.api.operators.StreamMap.processElement";
const HOSTILE = "</script><img src=x onerror=alert(1)>]]>{{title}}&amp\u001b[2J|订单";
const profiles = {
  "tm-1": [
    `${task("Parse (1/2)#0", 11)};com.example.Parse.map;com.example.Parse.split;com.example.Parse.split 40`,
    `${task("Score (1/2)#0", 12)};com.example.Score.map;java.util.HashMap.get 20`,
    "[pool-1-thread-1 tid=13];java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.getTask;" +
      "java.util.concurrent.LinkedBlockingQueue.take;jdk.internal.misc.Unsafe.park 10",
  ],
  "tm-2": [`${task("Parse (2/2)#0", 11)};com.example.Parse.map;java.util.HashMap.get 30`],
};
for (const [name, lines] of Object.entries(profiles)) {
  writeFileSync(path.join(folder(`in/${name}`), "wall.collapsed"), lines.join("\n") + "\n");
}
writeFileSync(path.join(folder("odd"), "cpu.collapsed"), `[${HOSTILE} (1/1)#0 tid=1];main;${HOSTILE} 5\n`);
for (const ending of ["svg", "html"]) {
  tmprof("flame", "in", "-o", `flame.${ending}`);
  tmprof("flame", "odd", "-o", `odd.${ending}`, "--title", HOSTILE, "--countname", "<b>");
}

const named = async (page, name) => (await frames(page)).find((each) => each.name === name);
const total = async (page) => (await named(page, "all")).samples;
const control = (page, name) => page.locator(`[name=${name}]`);

for (const file of ["flame.svg", "flame.html"]) {
  test(`${file}: a click zooms, 0 resets, and I inverts`, () =>
    withPage(file, async (page) => {
      const whole = (await named(page, "all")).width;
      await (await frame(page, "com.example.Score.map")).click();
      assert.equal(Math.round((await named(page, "com.example.Score.map")).width), Math.round(whole));
      assert.equal(await named(page, "com.example.Parse.map"), undefined);
      await page.keyboard.press("0");
      assert.ok(Math.abs((await named(page, "com.example.Score.map")).width - whole / 5) < 2);

      const rootIsLowest = async () => (await named(page, "all")).y > (await named(page, "Parse")).y;
      assert.ok(await rootIsLowest());
      await page.keyboard.press("i");
      assert.ok(!(await rootIsLowest()));
    }));

  test(`odd${path.extname(file)}: hostile names stay text`, () =>
    withPage(`odd${path.extname(file)}`, async (page) => {
      await (await frame(page, "main")).click();
      const names = (await frames(page)).map((each) => each.name);
      assert.match(names.at(-1), /<img src=x onerror=alert\(1\)>\]\]>\{\{title\}\}&amp\\x1b\[2J\|订单/);
      assert.equal(await page.locator("img, parsererror").count(), 0);
    }));
}

test("a tall SVG opens at its root, with its header in sight", () => {
  writeFileSync(path.join(folder("tall"), "cpu.collapsed"), `main 99\n${"deep;".repeat(200)}end 1\n`);
  tmprof("flame", "tall", "-o", "tall.svg");
  return withPage("tall.svg", async (page) => {
    await page.waitForFunction(() => scrollY > 0 && document.querySelector("#search").getBoundingClientRect().y > 0);
    assert.ok((await named(page, "all")).y < 800);
  });
});

test("an SVG is searched from a prompt", () =>
  withPage("flame.svg", async (page) => {
    page.once("dialog", (dialog) => dialog.accept("Hash.*get"));
    await page.click("#search");
    assert.equal(await page.textContent("#matched"), "Matched: 50.0% (50 samples)");
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".match").count(), 0);
  }));

test("search counts a recursion once, takes a broken pattern as text, and N visits the matches", () =>
  withPage("flame.html", async (page) => {
    await page.keyboard.press("Control+f");
    await page.keyboard.type("split|nothing");
    assert.equal(await control(page, "matched").textContent(), "Matched: 40.0% (40 samples)");
    await control(page, "search").fill("split(");
    assert.equal(await control(page, "matched").textContent(), "Matched: 0.0% (0 samples)");
    await control(page, "search").fill("hashmap");
    await page.keyboard.press("Enter");
    for (const samples of [30, 20, 30]) {
      await page.keyboard.press("n");
      assert.match(await page.textContent(".flame-detail"), new RegExp(`HashMap.get \\(${samples} samples`));
    }
  }));

test("filters choose by task, subtask and TaskManager, and hide idle threads", () =>
  withPage("flame.html", async (page) => {
    assert.equal(await total(page), 100);
    await control(page, "hideIdle").check();
    assert.equal(await total(page), 90);
    await control(page, "taskmanager").selectOption("tm-1");
    assert.equal(await total(page), 60);
    await control(page, "task").selectOption("Parse");
    assert.equal(await total(page), 40);
    await control(page, "subtask").selectOption("2");
    assert.match(await page.getAttribute(".flame-window", "data-empty"), /no samples pass/);
    await control(page, "taskmanager").selectOption("");
    assert.equal(await total(page), 30);
  }));

test("the script folds and reverses exactly as the program does", async () => {
  const outline = async (page) => (await frames(page)).map((each) => `${each.name} ${each.samples}`);
  for (const [flag, name] of [["--fold-flink", "fold"], ["--reverse", "reverse"]]) {
    tmprof("flame", "in", flag, "-o", "drawn.svg");
    let drawn;
    await withPage("drawn.svg", async (page) => (drawn = await outline(page)), { javaScriptEnabled: false });
    await withPage("flame.html", async (page) => {
      assert.notDeepEqual(await outline(page), drawn);
      await control(page, name).check();
      assert.deepEqual(await outline(page), drawn);
    });
  }
});

test("arrows and Enter zoom without a mouse", () =>
  withPage("flame.html", async (page) => {
    await page.focus(".flame-window");
    for (const key of ["ArrowUp", "ArrowUp", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    assert.equal(await page.textContent(".flame-detail"), "Score (20 samples, 20.00%)");
    assert.equal(await named(page, "Parse"), undefined);
  }));

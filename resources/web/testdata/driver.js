// Lets a Go test drive Chromium. Each line of input is the body of an async function, as a JSON string.
// Each line of output is {"value": …} or {"error": "…"}.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, width, height, colorScheme] = process.argv.slice(2);
const args = ["--disable-background-networking", "--disable-gpu"];
const browser = await chromium.launch({ executablePath, args });
const phone = Number(width) < 700;
const viewport = { width: Number(width), height: Number(height) };
const context = await browser.newContext({ viewport, colorScheme, hasTouch: phone, isMobile: phone });
const page = await context.newPage();
page.setDefaultTimeout(60_000);

// Uncaught errors, and what the content policy blocked.
const faults = [];
page.on("pageerror", (error) => faults.push(error.stack));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));

// Returns what axe finds, and whether anything is wider than the screen.
async function audit() {
  await page.evaluate(createRequire(import.meta.url)("axe-core").source);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run();
    const wide = [document.documentElement, ...document.querySelectorAll("main > section")];
    return [
      ...violations.map((v) => `${v.id}: ${v.nodes[0].html} ${v.nodes[0].failureSummary}`),
      ...wide.filter((e) => e.scrollWidth > e.clientWidth).map((e) => `too wide: ${e.className}`),
    ];
  });
}

const AsyncFunction = audit.constructor;
for await (const line of createInterface({ input: process.stdin })) {
  try {
    const value = await new AsyncFunction("page", "audit", JSON.parse(line))(page, audit);
    console.log(JSON.stringify(faults.length > 0 ? { error: faults.join("\n") } : { value }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error}\n${faults}\n${await page.innerText("body")}` }));
  }
}
await browser.close();

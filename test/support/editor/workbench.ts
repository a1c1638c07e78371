// Loading VS Code's own page, which comes before anything of the extension's.
import type { Page } from 'playwright-core';

/** The workbench needs about ten seconds on two idle cores, and far more on busy ones. */
export const LOAD_TIMEOUT_MS = 120_000;

/** Once its scripts have loaded, it is drawn within a few seconds. */
const DRAW_TIMEOUT_MS = 30_000;
const RELOADS = 2;

export async function loadWorkbench(page: Page, address: string) {
  await page.goto(address, { timeout: LOAD_TIMEOUT_MS });
  await workbenchDrawn(page);
}

/**
 * Waits for a page that has loaded to show the workbench. One lost download leaves it blank for good, and Chromium
 * drops its downloads whenever the machine's network changes. So a blank page is reported, and loaded again.
 */
export async function workbenchDrawn(page: Page, reloads = RELOADS): Promise<void> {
  try {
    await page.locator('.monaco-workbench .statusbar-item').first().waitFor({ timeout: DRAW_TIMEOUT_MS });
  } catch (cause) {
    const report = [`The workbench did not appear at ${page.url()}`, ...(await faultsOf(page))].join('\n  ');
    if (reloads === 0) throw new Error(report, { cause });

    console.warn(`${report}\nLoading it again.`);
    await page.reload({ timeout: LOAD_TIMEOUT_MS });
    return workbenchDrawn(page, reloads - 1);
  }
}

async function faultsOf(page: Page) {
  const logged = (await page.consoleMessages()).filter((message) => message.type() === 'error');
  return [
    ...logged.map((message) => `${message.text()} (${message.location().url})`),
    ...(await page.pageErrors()).map(String),
  ];
}

import { chromium } from 'playwright-core';
import { chromiumPath } from '../../../scripts/lib/chromium.mjs';

const OFFLINE_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A test's page is gone before optimising its code pays. Benchmarks run the browser as a user has it. */
const SHORT_LIVED_FLAGS = process.env.VITEST ? ['--js-flags=--no-turbofan --no-maglev'] : [];

export async function launchBrowser() {
  return chromium.launch({
    executablePath: await chromiumPath(),
    args: [...OFFLINE_FLAGS, ...SHORT_LIVED_FLAGS],
    ignoreDefaultArgs: ['--hide-scrollbars'],
  });
}

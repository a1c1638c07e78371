import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { startPanelServer, type PanelOptions } from './scripted-host';

/** One browser for a file's tests. Each test opens a panel, which must end with no error and no CSP report. */
export function shareBrowser() {
  let server: Awaited<ReturnType<typeof startPanelServer>>;
  beforeAll(async () => void (server = await startPanelServer()));
  afterAll(() => server?.stop());

  return async (options?: PanelOptions) => {
    const panel = await server.open(options);
    onTestFinished(() => expect(panel.faults).toEqual([]));
    return panel;
  };
}

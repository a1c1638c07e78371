import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/lib/project.mjs';

/** A path in the optional folder of recordings and data beside the project. */
export const sharedPath = (...parts: string[]) => path.join(root, '..', 'shared', ...parts);

/** For `test.skipIf(lacksShared('streams'))`. Says why the test is skipped. */
export function lacksShared(...parts: string[]): boolean {
  const missing = !fs.existsSync(sharedPath(...parts));
  if (missing) console.warn(`Skipping what needs ${sharedPath(...parts)}, which is absent.`);
  return missing;
}

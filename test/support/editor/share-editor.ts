import fs from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { codeServer, findInEditor } from '../../../scripts/lib/programs.mjs';
import { startEditor, type EditorOptions, type TestEditor } from './start-editor';

/**
 * One editor for all the tests of a file, to be used inside them. Each test begins with an empty script, and a
 * failed one leaves a screenshot. It has only the built-in extensions that the options name.
 */
export function shareEditor(options?: EditorOptions): TestEditor {
  const editor = {} as TestEditor;
  beforeAll(async () => void Object.assign(editor, await startEditor({ builtIns: [], ...options })));
  beforeEach(() => editor.model.reset());
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') console.error(`See ${await editor.screenshot(`failed ${task.name}`)}`);
  });
  afterAll(() => editor.stop?.());
  return editor;
}

/** Of the VS Code under test: 114 for 1.114. */
export async function minorVersion() {
  const manifest = findInEditor(await codeServer(), 'package.json');
  return Number(manifest && JSON.parse(fs.readFileSync(manifest, 'utf8')).version.split('.')[1]);
}

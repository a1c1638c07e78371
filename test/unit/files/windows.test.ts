// What Windows does to a program, played by the file system's own functions.
import fs from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { project } from './project';

const refusal = () => Object.assign(new Error('operation not permitted'), { code: 'EPERM' });
afterEach(() => vi.restoreAllMocks());

test('a new file that a virus scanner holds for a moment is written', async () => {
  const { call, text, root } = project();
  vi.spyOn(fs.promises, 'rename').mockRejectedValueOnce(refusal()).mockRejectedValueOnce(refusal());
  await call('write_file', { file_path: 'a', content: 'new' });
  expect([fs.readdirSync(root), text('a')]).toEqual([['a'], 'new']);
});

test('a file is written in a folder that cannot be made again, as the root of a drive cannot', async () => {
  const { call, text } = project();
  vi.spyOn(fs.promises, 'mkdir').mockRejectedValue(refusal());
  await call('write_file', { file_path: 'a', content: 'new' });
  expect(text('a')).toBe('new');
});

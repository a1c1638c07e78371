// What Windows does to a program, played by the file system's own functions.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { shareBehind } from '../../../src/core/files/paths';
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

test('a link to a network share is noticed without touching the share', async () => {
  const links = { 'C:\\code\\near': 'far', 'C:\\code\\far': '\\\\host\\share' };
  const readlink = vi
    .spyOn(fs.promises, 'readlink')
    .mockImplementation(async (file) => links[file] ?? Promise.reject());
  expect(await shareBehind('C:\\code\\near\\a.txt', path.win32)).toBe('\\\\host\\share\\a.txt');
  expect(await shareBehind('C:\\code\\src\\a.txt', path.win32)).toBeUndefined();
  expect(readlink.mock.calls.flat().filter((file) => !/^C:\\code(\\(near|far|src.*))?$/.test(file))).toEqual(
    [],
  );
});

test.runIf(process.platform === 'win32').each([
  ['edit_file', { old_string: 'a', new_string: 'b' }],
  ['write_file', { content: 'b' }],
  ['delete_file', {}],
])('%s asks before it looks at a network share', async (tool, args) => {
  const authorize = () => Promise.reject(new Error('denied'));
  const file_path = '\\\\127.0.0.1\\no-such-share\\a';
  await expect(project().prepare(tool, { file_path, ...args }, { authorize })).rejects.toThrow('denied');
});

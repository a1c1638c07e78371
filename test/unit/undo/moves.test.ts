// Undo removes what a command created, and that must never be the last of a user's file.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { createProject } from './project';

const move = (p, from, to) => fs.renameSync(p.at(from), p.at(to));

test('a file that the user saved during a command stays, though the command then moved it', async () => {
  const p = await createProject({ 'src/a.txt': 'a', 'src/b.txt': 'b' });
  await p.command(() => (p.save('src/a.txt', 'mine'), p.save('src/new.txt', 'new'), move(p, 'src', 'lib')));
  await p.undo();
  expect(['lib/a.txt', 'lib/new.txt', 'src/b.txt'].map(p.text)).toEqual(['mine', 'new', 'b']);
});

test.each([
  ['moved again', (p) => p.command(() => move(p, 'notes.md', 'other.md'))],
  ['rewritten', (p) => p.command(() => p.write('notes.md', 'changed'))],
  ['edited', (p) => p.edit('notes.md', 'changed')],
  ['deleted', (p) => p.remove('notes.md')],
])('a file that came from an ignored folder and was then %s goes back to how it came', async (_, next) => {
  const p = await createProject({ '.gitignore': 'scratch', 'scratch/notes.md': 'only copy' });
  await p.command(() => move(p, 'scratch/notes.md', 'notes.md'));
  await next(p);
  await p.undo();
  expect([p.text('notes.md'), p.exists('other.md'), p.turn.conflicts]).toEqual(['only copy', false, []]);
});

test('the archive of a file that has no copy is left by Undo, and removed by its own Revert', async () => {
  const p = await createProject({ 'dump.sql': '', 'a.txt': 'a' });
  fs.truncateSync(p.at('dump.sql'), 2 ** 26);
  await p.command(() => (p.write('dump.sql.gz', 'packed'), p.write('a.txt', 'A')));
  await p.command(() => p.rm('dump.sql'));

  expect((await p.undo()).failed).toContainEqual({
    label: 'dump.sql.gz',
    reason: expect.stringContaining('remains of dump.sql'),
  });
  expect(['dump.sql.gz', 'a.txt'].map(p.text)).toEqual(['packed', 'a']);

  await p.undo(
    'cancel',
    p.turn.changes.filter(({ label }) => label === 'dump.sql.gz'),
  );
  expect(p.exists('dump.sql.gz')).toBe(false);
});

test('a renamed file is left when the copy of its old self is gone from the store', async () => {
  const p = await createProject({ 'a.txt': 'a' });
  await p.command(() => move(p, 'a.txt', 'b.txt'));
  fs.rmSync(p.folder, { recursive: true });
  expect((await p.undo()).failed).toHaveLength(2);
  expect(p.text('b.txt')).toBe('a');
});

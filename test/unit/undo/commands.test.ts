import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ripgrep } from '../../support/programs';
import { temporaryFolder } from '../../support/temporary';
import { createProject, windows } from './project';

test('what a command edits, creates, moves and deletes is undone, in every root, dot files too', async () => {
  const files = { 'one/.env': 'a', 'one/src/x.ts': 'x', 'two/.config/y': 'y', 'two/.ignore': 'y' };
  const p = await createProject(files, { roots: ['one', 'two'] });
  const before = p.tree();
  await p.command(() => {
    p.write('one/.env', 'b');
    fs.renameSync(p.at('one/src'), p.at('two/lib'));
    p.rm('two/.config');
    p.write('two/empty/', '');
  });
  const after = p.tree();

  expect(p.labels().sort()).toEqual([
    'one/.env',
    'one/src/x.ts',
    'two/.config/y',
    'two/empty',
    'two/lib/x.ts',
  ]);
  await p.undo();
  expect(p.tree()).toEqual(before);
  await p.redo();
  expect(p.tree()).toEqual(after);
  expect(p.turn.untracked).toEqual([]);
});

test('a command that only reads stores nothing, and one that rewrites the same bytes reports nothing', async () => {
  const p = await createProject({ '.gitignore': 'dist', 'dist/a.js': 'a' });
  await p.command(() => p.text('dist/a.js'));
  expect(fs.existsSync(p.folder)).toBe(false);
  await p.command(() => p.write('.gitignore', 'dist'));
  expect(p.turn).toMatchObject({ changes: [], untracked: [] });
});

test('a root inside a folder that another root ignores is covered', async () => {
  const files = { '.gitignore': 'vendor', 'vendor/lib/a.txt': 'a' };
  const p = await createProject(files, { roots: ['.', 'vendor/lib'] });
  await p.command(() => p.write('vendor/lib/a.txt', 'A'));
  await p.undo();
  expect(p.text('vendor/lib/a.txt')).toBe('a');
});

test('an edit that keeps the size and sets the time back is seen', async () => {
  const p = await createProject({ 'a.txt': 'aaa' });
  const backdate = () => fs.utimesSync(p.at('a.txt'), 1000.5, 1000.5);
  backdate();
  await p.command(() => (p.write('a.txt', 'bbb'), backdate()));
  await p.undo();
  expect(p.text('a.txt')).toBe('aaa');
});

test('on a disk whose clock has not ticked, an edit of the same size is seen', async () => {
  const p = await createProject({ 'a.txt': 'aaa' });
  const [lstat, tick] = [fs.lstatSync, Math.ceil(Date.now() / 1000) * 1000 + 60_000];
  const stoppedClock = vi.spyOn(fs, 'lstatSync').mockImplementation((...args) => {
    const stats = lstat(...args);
    return stats && Object.assign(stats, { mtimeMs: tick, ctimeMs: tick });
  });
  syncBuiltinESMExports();
  onTestFinished(() => (stoppedClock.mockRestore(), syncBuiltinESMExports()));

  await p.command(() => p.write('a.txt', 'bbb'));
  await p.command(() => p.write('a.txt', 'ccc'));
  expect(p.labels()).toEqual(['a.txt', 'a.txt']);
  expect(await p.file('a.txt').texts()).toEqual({ before: 'aaa', after: 'ccc' });
});

test('ignored files are left alone, and named', async () => {
  const p = await createProject({ '.gitignore': 'dist\n*.log', 'dist/in/a.js': 'a', 'x.log': 'x' });
  await p.command(() =>
    ['dist/in/a.js', 'x.log', 'node_modules/m/index.js'].forEach((name) => p.write(name, 'new')),
  );
  expect(p.turn.changes).toEqual([]);
  expect(p.turn.untracked).toEqual([
    'A command changed ignored files, which Undo does not cover: dist/in/a.js, node_modules, x.log',
  ]);
});

test('a command that writes is not vouched for in a large ignored folder or outside the workspace', async () => {
  const p = await createProject(
    Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`node_modules/${n}`, ''])),
  );
  await p.command(() => undefined);
  expect(p.turn.untracked).toEqual([]);
  await p.command(() => p.write('node_modules/7', 'x'), { effects: ['writes', 'outside'] });
  expect(p.turn.untracked).toEqual([
    expect.stringContaining('ignored folders'),
    expect.stringContaining('outside'),
  ]);
});

test('files that a command stops ignoring are not taken for new', async () => {
  const data = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`data/${n}`, 'precious']));
  const p = await createProject({ '.gitignore': 'data\n.env', '.env': 'key', ...data });
  const before = p.tree();
  await p.command(() => p.write('.gitignore', ''));
  expect(p.labels()).toEqual(['.gitignore']);
  await p.undo();
  expect(p.tree()).toEqual(before);
});

test('files that a command starts ignoring are not taken for deleted, and their edits are undone', async () => {
  const p = await createProject({ 'src/a.ts': 'a', 'src/b.ts': 'b' });
  const before = p.tree();
  await p.command(() => (p.write('.gitignore', 'src'), p.write('src/a.ts', 'A')));
  expect(p.labels()).toEqual(['src/a.ts', '.gitignore']);
  await p.undo();
  expect(p.tree()).toEqual(before);
});

test('what the user writes, creates or stops ignoring between two commands is what comes back', async () => {
  const p = await createProject({ '.gitignore': 'kept', 'a.txt': 'one', 'b.txt': 'b', 'kept/c.txt': 'c' });
  await p.age();
  await p.command();
  p.write('a.txt', 'two');
  p.write('new/d.txt', 'd');
  await p.command(() => ['a.txt', 'b.txt', 'new'].forEach(p.rm));
  p.write('.gitignore', '');
  await p.command(() => p.rm('kept'));

  await p.undo();
  expect(['a.txt', 'b.txt', 'kept/c.txt', 'new/d.txt'].map(p.text)).toEqual(['two', 'b', 'c', 'd']);
  expect(p.turn.untracked).toEqual([]);
});

test('a new file among hundreds of ignored ones is covered from the next command on', async () => {
  const data = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`data/${n}.csv`, '']));
  const p = await createProject({ '.gitignore': '*.csv', ...data });
  await p.age();
  await p.command();
  p.write('data/clean.py', 'one');
  await p.command(() => p.write('data/clean.py', 'two'));
  expect(p.labels()).toEqual(['data/clean.py']);
});

test.skipIf(windows)(
  'a listing that fails after a command loses only its new files, and one before it is reported',
  async () => {
    const link = path.join(temporaryFolder(), 'rg');
    fs.symlinkSync(await ripgrep(), link);
    const p = await createProject({ 'a.txt': 'a' }, { ripgrep: link });
    await p.command(() => (p.write('a.txt', 'A'), p.write('new.txt', ''), fs.rmSync(link)));
    expect([p.labels(), p.turn.untracked]).toEqual([['a.txt'], [expect.stringContaining('new.txt')]]);

    await p.command(() => p.rm('new.txt'));
    expect(p.turn.untracked.at(-1)).toContain('could not follow');
  },
);

test('a change to rules that no scan sees is picked up within a minute', async () => {
  const p = await createProject({ '.git/info/exclude': 'a.txt', 'a.txt': 'a' });
  await p.command();
  p.write('.git/info/exclude', '');
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61_000);
  onTestFinished(() => later.mockRestore());
  await p.command(() => p.rm('a.txt'));
  expect(p.labels()).toEqual(['a.txt']);
});

test("a file saved in the editor during a command is the user's", async () => {
  const p = await createProject({ 'a.txt': 'a', 'mine.txt': 'old' });
  await p.command(() => (p.write('a.txt', 'A'), p.save('mine.txt', 'mine'), p.save('new/note.txt', 'note')));
  expect(p.labels()).toEqual(['a.txt']);
  await p.undo();
  expect(['a.txt', 'mine.txt', 'new/note.txt'].map(p.text)).toEqual(['a', 'mine', 'note']);
});

test.skipIf(windows)(
  'putting back a file that a command hard-linked leaves the other file alone',
  async () => {
    const p = await createProject({ 'a.txt': 'a', 'b.txt': 'b' });
    await p.command(() => (p.rm('a.txt'), fs.linkSync(p.at('b.txt'), p.at('a.txt'))));
    await p.undo();
    expect([p.text('a.txt'), p.text('b.txt')]).toEqual(['a', 'b']);
  },
);

test.each([
  ['a background job', {}, { background: true }, 'background job'],
  ['the setting turned off', {}, { off: true }, 'bread.undo.commands'],
  ['no ripgrep', { ripgrep: undefined }, {}, 'ripgrep was not found'],
])('with %s a command is known not to be covered, and the gap is said', async (_, ports, action, words) => {
  const p = await createProject({}, ports);
  p.user.settings.undoCommands = !action.off;
  await p.command(() => p.write('a.txt', 'a'), action);
  expect(p.turn).toMatchObject({ complete: false, changes: [], untracked: [expect.stringContaining(words)] });
});

test.each([
  ['npm test', [], true],
  ['gzip data.bin', [], false],
  ['git clean -f', ['deletes'], false],
])(
  'beside a file too large to copy, `%s` is covered only if it spares it',
  async (command, effects, complete) => {
    const p = await createProject({ 'data.bin': '' });
    fs.truncateSync(p.at('data.bin'), 2 ** 26);
    await p.command(undefined, { command, effects });
    expect(p.turn.complete).toBe(complete);
  },
);

test('a nested repository that a command removed is said to be lost', async () => {
  const p = await createProject({ 'lib/.git/HEAD': 'ref', 'lib/x.c': 'x' });
  await p.command(() => p.rm('lib'));
  expect(p.turn.untracked.join()).toContain('.git folder');
});

import fs from 'node:fs';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { startConversation } from '../../support/conversation';
import { underWine } from '../../support/programs';
import { call as step } from '../../support/steps';
import { runPlan } from '../../support/tool-call';
import { posix, project } from './project';

afterEach(() => vi.restoreAllMocks());

test('the file tools are described in at most 1,450 tokens', () => {
  const specs = project().tools.map(({ spec }) => ({ type: 'function', function: spec }));
  const own = specs.filter((each) => /file|dir|grep|glob|diagnostics|symbol/.test(each.function.name));
  expect(own).toHaveLength(11);
  expect(encode(JSON.stringify(own)).length).toBeLessThanOrEqual(1450);
});

describe('move_file', () => {
  test.for([
    ['a.txt', 'new/b.txt', 'new/b.txt'],
    ['a.txt', 'src', 'src/a.txt'],
    ['a.txt', 'new/', 'new/a.txt'],
    ['a.txt', 'A.txt', 'A.txt'],
    ['说明 v2.md', '说明v2.md', '说明v2.md'],
    ['src', 'lib', 'lib/c.txt'],
  ])('takes %s to %s', async ([source, destination, result], { skip }) => {
    skip(underWine && destination === 'A.txt');
    const { call, text, root } = project({ 'a.txt': 'x', '说明 v2.md': 'x', 'src/c.txt': 'x' });
    await call('move_file', { source, destination });
    expect(text(result)).toBe('x');
    expect(fs.readdirSync(root)).not.toContain(source);
  });

  test('overwrites nothing, also what appears while it waits, and leaves unsaved work', async () => {
    const { prepare, write, text, editor, at } = project({ a: 'a', b: 'b', 'src/c': '' });
    const move = (source, destination) => prepare('move_file', { source, destination });
    await expect(move('a', 'b')).rejects.toThrow('b already exists');
    await expect(move('src', 'src/deep')).rejects.toThrow('into itself');
    await expect(move('gone', 'c')).rejects.toThrow('does not exist');
    const plan = await move('a', 'new');
    write('new', 'by the user');
    await expect(runPlan(plan)).rejects.toThrow('already exists');
    expect([text('a'), text('new')]).toEqual(['a', 'by the user']);
    editor.unsaved.set(at('src/c'), 'typed');
    await expect(move('src', 'lib')).rejects.toThrow('unsaved changes');
  });

  test('needs the approval that the contents would, at either end', async () => {
    const { prepare } = project({ 'x/workflows/ci.yml': '', 'x/.env': '' });
    expect((await prepare('move_file', { source: 'x', destination: '.github' })).action.files).toMatchObject([
      { target: { secret: true, configures: false }, destination: { configures: true } },
    ]);
  });

  test.runIf(posix)('moves a link itself, also to another disk', async () => {
    const { call, at, root } = project({ a: '' });
    fs.symlinkSync('a', at('link'));
    vi.spyOn(fs.promises, 'rename').mockRejectedValue(Object.assign(new Error(), { code: 'EXDEV' }));
    await call('move_file', { source: 'link', destination: 'moved' });
    expect([fs.readdirSync(root), fs.readlinkSync(at('moved'))]).toEqual([['a', 'moved'], 'a']);
  });

  test('is asked about, and listed for Undo at both ends', async () => {
    const { say, server, asked, conversation } = await startConversation({ a: 'x' });
    server.script(step('move_file', { source: 'a', destination: 'b' }), 'Moved.');
    await say('Move it.');
    const { changes } = conversation.branch.find(({ type }) => type === 'result');
    expect(asked).toHaveLength(1);
    expect(JSON.stringify(changes)).toMatch(/"a".*"b"|"b".*"a"/);
  });
});

describe('rename_symbol, with edits as other services give them', () => {
  const range = (line, column, toLine, toColumn) => ({
    start: { line, column },
    end: { line: toLine, column: toColumn },
  });

  function renaming(files, edits) {
    const made = project(files);
    const nothing = async () => [];
    const rename = async () => edits.map(([name, place, text]) => ({ path: made.at(name), ...place, text }));
    made.editor.languages = { outline: nothing, search: nothing, locate: nothing, rename };
    const plan = (new_name = 'b') => made.prepare('rename_symbol', { file_path: 'x', symbol: 'a', new_name });
    return { ...made, plan };
  }

  test('a whole file written again keeps its line ends, and text may be added beside the name', async () => {
    const { plan, text } = renaming({ x: 'a = 1\r\nc\nprint(a)\r\n', y: 'S { a }' }, [
      ['x', range(1, 0, 4, 0), 'b = 1\nc\nprint(b)\n'],
      ['y', range(1, 4, 1, 4), 'b: '],
    ]);
    await runPlan(await plan());
    expect([text('x'), text('y')]).toEqual(['b = 1\r\nc\nprint(b)\r\n', 'S { b: a }']);
  });

  test('edits that were made for an older text, no edits, and a name that is none are refused', async () => {
    const { plan } = renaming({ x: 'new a' }, [['x', range(1, 0, 1, 1), 'b']]);
    await expect(plan()).rejects.toThrow('has another text for x');
    await expect(plan('b c')).rejects.toThrow('one identifier');
    await expect(renaming({ x: 'a' }, []).plan()).rejects.toThrow('offers no rename');
  });

  test('all files change or none, when one changes meanwhile or cannot be written', async () => {
    const edits = ['x', 'y'].map((name) => [name, range(1, 0, 1, 1), 'b']);
    const { plan, text, write } = renaming({ x: 'a', y: 'a' }, edits);
    const waiting = await plan();
    write('y', 'a, by the user');
    await expect(runPlan(waiting)).rejects.toThrow('y changed while');

    const { rename } = fs.promises;
    const full = Object.assign(new Error(), { code: 'ENOSPC' });
    vi.spyOn(fs.promises, 'rename').mockImplementation((from, to) =>
      String(to).endsWith('y') ? Promise.reject(full) : rename(from, to),
    );
    await expect(runPlan(await plan())).rejects.toThrow('the disk is full. No other file was changed');
    expect([text('x'), text('y')]).toEqual(['a', 'a, by the user']);
  });
});

import { expect, test } from 'vitest';
import { project } from './project';

const error = (path: string, line: number, message: string) => ({
  path,
  line,
  message,
  severity: 'error' as const,
});

test('"no problems" is only said of a file that was checked', async () => {
  const { call, editor } = project({ 'a.ts': '' });
  for (const args of [{}, { path: 'a.ts' }])
    expect(await call('diagnostics', args)).toContain('may not have checked');
  editor.service = () => [];
  expect(await call('diagnostics', { path: 'a.ts' })).toBe('No problems in a.ts.');
  await expect(call('diagnostics', { path: 'b.ts' })).rejects.toThrow('does not exist');
});

test('errors come first, and secrets files and those outside are left out', async () => {
  const { call, editor, at } = project();
  editor.reported = [
    { ...error(at('a.ts'), 1, 'unused'), severity: 'warning' },
    error(at('b.ts'), 2, 'wrong\n  type'),
    error(at('.env'), 1, 'hunter2'),
    error(at('../other.ts'), 1, 'private'),
  ];
  expect(await call('diagnostics', {})).toBe('b.ts:2: error: wrong type\na.ts:1: warning: unused');
});

test('an edit reports the errors that it brought, and not those that it moved', async () => {
  const { edit, editor, at } = project({ 'a.ts': 'x' });
  editor.reported = [error(at('a.ts'), 1, 'old')];
  editor.service = (path) => [error(path, 2, 'old'), error(path, 3, 'new')];
  expect(await edit('a.ts', 'x', '\nx')).toBe(
    'Edited a.ts at line 1.\nThe editor reports new errors:\na.ts:3: error: new',
  );
});

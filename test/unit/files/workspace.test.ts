import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { isSecret } from '../../../src/core/files/secrets';
import { Workspace } from '../../../src/core/files/workspace';
import { createWorkspace } from '../../support/workspace';

test('every spelling of a path with spaces and Chinese gives the same file', async () => {
  const label = '我的 项目/大纲 v2.md';
  const { workspace, at } = createWorkspace({ [label]: '' });
  const spellings = [
    label,
    `./${label}`,
    '我的 项目\\大纲 v2.md',
    `"${label}"`,
    at(label),
    pathToFileURL(at(label)).href,
    `../project/${label}`,
  ];
  for (const spelling of spellings) {
    expect(await workspace.resolve(spelling)).toEqual({
      path: at(label),
      label,
      outside: false,
      secret: false,
      configures: false,
    });
  }
});

test('a sibling whose name starts like the root is outside, and "..notes" is inside', async () => {
  const { workspace, at } = createWorkspace();
  expect(await workspace.resolve('../project-2/a')).toMatchObject({
    outside: true,
    label: at('../project-2/a'),
  });
  expect(await workspace.resolve('..notes')).toMatchObject({ outside: false });
});

test('with no folder open, a path is refused with the reason', async () => {
  await expect(new Workspace(() => []).resolve('a')).rejects.toThrow('No folder is open');
});

test.each([
  '.env',
  'app/.ENV.local',
  'prod.env',
  '.env.',
  '.env ',
  'C:\\a\\.env::$DATA',
  '.npmrc',
  '.netrc',
  'id_rsa',
  'a/server.key',
  '/home/a/.ssh/work',
  '.aws/credentials',
  '../.env',
  '../../.ssh/a/b',
  'a\nb/\n.pem',
])('"%s" is a secrets file', (name) => expect(isSecret(name)).toBe(true));

test.each([
  '.env.example',
  '.env.local.sample',
  'id_rsa.pub',
  'environment.ts',
  'src/env.ts',
  'keys.ts',
  '.env/lib/a.py',
])('"%s" is no secrets file', (name) => expect(isSecret(name)).toBe(false));

test.each([
  '.git',
  '.git/hooks/pre-commit',
  'a/.GIT/config',
  '.git./config',
  '.vscode\\tasks.json',
  'sub/agents.md',
  'a.code-workspace',
  '.github/workflows/ci.yml',
  '.github/workflows',
  'web/.mcp.json',
  '.claude/skills/a/SKILL.md',
  'CLAUDE.md',
  'a\nb/.git/hooks/c\nd',
])('"%s" configures or runs code', async (name) =>
  expect((await createWorkspace().workspace.resolve(name)).configures).toBe(true),
);

test('a project that lives under a .vscode folder is ordinary', async () => {
  const { workspace } = createWorkspace({}, ['.vscode/extensions/mine']);
  expect((await workspace.resolve('.gitignore')).configures).toBe(false);
});

describe('with several roots', () => {
  const files = { 'web/src/index.ts': '', 'api/src/index.ts': '', 'api/go.mod': '' };

  test('a label names its root, and a path that is in only one needs none', async () => {
    const { workspace, at } = createWorkspace(files, ['web', 'api']);
    expect((await workspace.resolve('api/src/index.ts')).path).toBe(at('api/src/index.ts'));
    expect((await workspace.resolve('go.mod')).label).toBe('api/go.mod');
    await expect(workspace.resolve('src/index.ts')).rejects.toThrow('web/src/index.ts or api/src/index.ts');
  });

  test('labels lead back to their files, also in roots that share a name or nest', async () => {
    const { workspace, at } = createWorkspace({}, ['a/app', 'b/app', 'a/app/lib']);
    for (const file of ['a/app/x', 'b/app/x', 'a/app/lib/x', 'b/app'].map(at)) {
      expect((await workspace.resolve(workspace.label(file))).path).toBe(file);
    }
  });
});

describe.skipIf(process.platform === 'win32')('links', () => {
  test('one that leads outside is outside, even to what does not exist yet', async () => {
    const { workspace, at } = createWorkspace({ '../other/a': '' });
    fs.symlinkSync('../other', at('folder'));
    fs.symlinkSync('../other/new', at('dangling'));
    for (const name of ['folder/a', 'folder/new/deep', 'dangling']) {
      expect((await workspace.resolve(name)).outside).toBe(true);
    }
  });

  test('both the name given and the file reached count', async () => {
    const { workspace, at } = createWorkspace({ '.env': '', plain: '', '.git/config': '' });
    fs.symlinkSync('.env', at('innocent'));
    fs.symlinkSync('plain', at('.npmrc'));
    fs.symlinkSync('.git', at('meta'));
    fs.symlinkSync('plain', at('AGENTS.md'));
    for (const name of ['innocent', '.npmrc']) expect((await workspace.resolve(name)).secret).toBe(true);
    for (const name of ['meta/config', 'AGENTS.md'])
      expect((await workspace.resolve(name)).configures).toBe(true);
  });

  test('a root that is a link holds its files', async () => {
    const { root, at } = createWorkspace({ a: '' });
    fs.symlinkSync(root, at('../link'));
    const workspace = new Workspace(() => [{ name: 'link', path: at('../link') }]);
    expect(await workspace.resolve(at('../link/a'))).toMatchObject({ label: 'a', outside: false });
  });

  test('a loop is an error', async () => {
    const { workspace, at } = createWorkspace();
    fs.symlinkSync('loop', at('loop'));
    await expect(workspace.resolve('loop')).rejects.toThrow('loop of links');
  });
});

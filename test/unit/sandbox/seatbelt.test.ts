// macOS is not needed for this: it reads the profile, and runs nothing.
import { expect, test } from 'vitest';
import { policyFor } from '../../../src/core/shell/sandbox/policy';
import { seatbeltPrefix } from '../../../src/core/shell/sandbox/seatbelt';
import { createWorkspace } from '../../support/workspace';

test.skipIf(process.platform === 'win32')(
  'the last rule that covers a path gives it the right access',
  () => {
    const odd = 'a") (allow default) ("/.env';
    const { root, at } = createWorkspace({
      [odd]: '',
      '.git/config': '',
      '../home/.ssh/key': '',
      '../scratch/': '',
    });
    const guarded = [{ path: at(odd), hidden: true }, { path: at('.git') }];
    const given = { env: {}, home: at('../home'), roots: [root], scratch: at('../scratch'), guarded };
    const [, , profile, ...args] = seatbeltPrefix(
      policyFor({ ...given, writable: [], own: [], repositories: [] }),
    );

    const paths = Object.fromEntries(args.filter((arg) => arg.startsWith('P')).map((arg) => arg.split('=')));
    const rules = [...profile.matchAll(/\((allow|deny) ([^()]+) \(subpath \(param "(\w+)"/g)];
    const may = (operation, file) =>
      rules.findLast(
        ([, , operations, name]) =>
          operations.includes(operation) && `${at(file)}/`.startsWith(`${paths[name]}/`),
      )?.[1];

    const files = ['a.ts', '../scratch/a', '.git/config', odd, '../home/.ssh/key'];
    expect(files.map((file) => may('file-write', file))).toEqual(['allow', 'allow', 'deny', 'deny', 'deny']);
    expect(files.map((file) => may('file-read', file))).toEqual(['allow', 'allow', 'allow', 'deny', 'deny']);
    expect(profile).not.toMatch(/allow (?:default|network)/);
  },
);

import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createProject, windows } from './project';

// Few names, so that files, folders and links keep taking each other's places.
const name = fc
  .array(fc.constantFrom('a', '.b', '文 c'), { minLength: 1, maxLength: 3 })
  .map((parts) => parts.join('/'));
const mutation = fc.record({
  kind: fc.constantFrom('write', 'write', 'remove', 'move', 'mkdir', ...(windows ? [] : ['chmod', 'link'])),
  name,
  other: name,
  bytes: fc.uint8Array({ maxLength: 3 }),
});
const call = fc.oneof(
  fc.record({ tool: fc.constant('command'), mutations: fc.array(mutation, { maxLength: 5 }) }),
  fc.record({ tool: fc.constantFrom('write', 'remove', 'move'), mutations: fc.tuple(mutation) }),
);

function mutate(p, { kind, name, other, bytes }) {
  try {
    if (kind === 'write') p.write(name, bytes);
    if (kind === 'remove') p.rm(name);
    if (kind === 'move') fs.renameSync(p.at(name), p.at(other));
    if (kind === 'mkdir') p.write(`${name}/`, '');
    if (kind === 'chmod' && fs.statSync(p.at(name)).isFile()) fs.chmodSync(p.at(name), 0o750);
    if (kind === 'link') fs.symlinkSync(p.at(other), p.at(name));
  } catch {
    // Commands fail too, as when a file is where a folder should be.
  }
}

test('after any turn, Undo gives the earlier bytes and Redo the later ones, with no question', async () => {
  const turns = fc.asyncProperty(
    fc.array(mutation),
    fc.array(mutation, { maxLength: 3 }),
    fc.array(call, { minLength: 1, maxLength: 5 }),
    async (setup, between, calls) => {
      const p = await createProject();
      for (const step of setup) mutate(p, step);
      await p.age();
      await p.command();
      for (const step of between) mutate(p, step);
      const before = p.tree();

      for (const { tool, mutations } of calls) {
        if (tool === 'command') {
          await p.command(() => mutations.forEach((step) => mutate(p, step)));
          continue;
        }
        if (tool === 'move') {
          const [from, to] = await Promise.all(
            [mutations[0].name, mutations[0].other].map((each) =>
              p.workspace.resolveEntry(each).catch(() => undefined),
            ),
          );
          const work = () => mutate(p, { kind: 'move', name: from.path, other: to.path });
          if (from && to) await p.change('move', from.path, work, to);
          continue;
        }
        const resolving = p.workspace[tool === 'write' ? 'resolve' : 'resolveEntry'](mutations[0].name);
        const target = await resolving.catch(() => undefined);
        if (!target) continue;
        const work = () => mutate(p, { ...mutations[0], kind: tool, name: target.path });
        await p.change(tool === 'write' ? 'edit' : 'delete', target.path, work);
      }
      const after = p.tree();

      for (const [restore, tree] of [
        [p.undo, before],
        [p.redo, after],
        [p.undo, before],
      ]) {
        expect((await restore()).failed ?? []).toEqual([]);
        expect(p.turn.conflicts).toEqual([]);
        expect(p.tree()).toEqual(tree);
      }
    },
  );
  await fc.assert(turns, { seed: 6, numRuns: 60 });
}, 180_000);

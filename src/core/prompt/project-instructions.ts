// The project's own instructions: AGENTS.md.
import fs from 'node:fs';
import path from 'node:path';
import type { Briefer, Briefing, ToolContext } from '../agent/tool';
import type { Editor } from '../files/editor';
import { loadText } from '../files/text-file';
import type { Workspace } from '../files/workspace';

export function projectInstructions({
  workspace,
  editor,
}: {
  workspace: Workspace;
  editor: Editor;
}): Briefer {
  /** So that a step costs one `stat` a file, and a link that leaves the workspace asks once. */
  const known = new Map<string, { stamp: string; text: string }>();

  async function read(file: string, { authorize }: ToolContext): Promise<string> {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return '';

    const stamp = `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
    if (known.get(file)?.stamp !== stamp) {
      const target = await workspace.resolve(file);
      const loaded = await authorize({ kind: 'read', target })
        .then(() => loadText(target, editor))
        .catch(() => undefined);
      known.set(file, {
        stamp,
        text: loaded && 'text' in loaded ? loaded.text.replaceAll('\r\n', '\n').trim() : '',
      });
    }
    return known.get(file)?.text ?? '';
  }

  return async (context) => {
    const briefings: Briefing[] = [];
    for (const file of workspace.roots.map((root) => path.join(root.path, 'AGENTS.md'))) {
      const [topic, label, rules] = [`rules:${file}`, workspace.label(file), await read(file, context)];
      const limit = context.maxCharacters;
      const cut = rules.length > limit ? '\n(Cut here. Use read_file for the rest.)' : '';
      briefings.push(
        rules
          ? { topic, text: `The project's instructions, from ${label}:\n${rules.slice(0, limit)}${cut}` }
          : { topic, text: `${label} no longer applies.`, assumed: true },
      );
    }
    return briefings;
  };
}

import path from 'node:path';
import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { FileAccess } from '../files/file-access';
import { respell } from '../files/paths';
import { findByName } from '../files/search';
import { clip } from '../text/clip';
import { defineTool } from './define-tool';
import { countOf, searchListing } from './listing';

export function glob(access: FileAccess) {
  const { workspace } = access;
  return defineTool({
    name: 'glob',
    does: 'reads',
    description:
      'Find the paths of files whose names match a wildcard pattern (* and **). It does not look inside them.',
    parameters: v.object({
      pattern: v.string(),
      path: v.optional(v.pipe(v.string(), v.description('Folder'))),
    }),

    async prepare(args, { signal, maxCharacters }) {
      const { folder = args.path, pattern } = splitFolder(respell(args.pattern));
      const scopes = await workspace.resolveScope(folder);
      const shownPattern = clip(args.pattern, 80);
      return {
        title: t('Find files named {0}', shownPattern),
        action: { kind: 'read', target: scopes[0] },
        async run() {
          const found = await findByName(access, scopes, pattern, signal);
          return {
            text:
              searchListing(found, maxCharacters) ||
              'No files match. Ignored and secrets files were skipped. To search inside files, use grep.',
            summary: t('Looked for {0}, files: {1}', shownPattern, countOf(found)),
          };
        },
      };
    },
  });
}

/** An absolute pattern names its own folder, which the gate must see. */
function splitFolder(pattern: string): { folder?: string; pattern: string } {
  const folder = path.isAbsolute(pattern) ? /^[^*?[{]*\//.exec(pattern)?.[0] : undefined;
  return { folder, pattern: pattern.slice(folder?.length) };
}

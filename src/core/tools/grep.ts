import { t } from '@vscode/l10n';
import * as v from 'valibot';
import type { FileAccess } from '../files/file-access';
import { findLines } from '../files/search';
import { clip } from '../text/clip';
import { defineTool } from './define-tool';
import { countOf, searchListing } from './listing';

/** A pattern is an argument to ripgrep, and Windows limits a command line. */
const MAX_PATTERN_LENGTH = 2000;

export function grep(access: FileAccess) {
  const { workspace } = access;
  return defineTool({
    name: 'grep',
    does: 'reads',
    description:
      'Search inside files for a word, a name or a regex, and get the matching lines. (?i) ignores case. Skips ignored files.',
    parameters: v.object({
      pattern: v.string(),
      path: v.optional(v.pipe(v.string(), v.description('File or folder'))),
      include: v.optional(v.pipe(v.string(), v.description('Only files that match this glob'))),
    }),

    async prepare(query, { signal, maxCharacters }) {
      if (query.pattern === '' || query.pattern.length > MAX_PATTERN_LENGTH) {
        throw new Error(`The pattern must have 1 to ${MAX_PATTERN_LENGTH} characters.`);
      }
      const scopes = await workspace.resolveScope(query.path);
      const pattern = clip(query.pattern, 80);
      return {
        title: t('Search for {0}', pattern),
        action: { kind: 'read', target: scopes[0] },
        async run() {
          const found = await findLines(access, scopes, query, signal).catch(explainPattern);
          return {
            text:
              searchListing(found, maxCharacters) ||
              'No matches. Ignored, binary and secrets files were skipped.',
            summary: t('Searched for {0}, matches: {1}', pattern, countOf(found)),
          };
        },
      };
    },
  });
}

function explainPattern(error: unknown): never {
  const { message } = error as Error;
  if (!/regex|PCRE2/.test(message)) throw error;
  const reason = /^error: (.*)/m.exec(message)?.[1] ?? message.split('\n', 1).join();
  throw new Error(
    `The pattern is not a valid regex: ${reason}. It matches within one line. ` +
      'To search for ( ) [ ] { } . * + ? | ^ $ themselves, put a backslash before each.',
    { cause: error },
  );
}

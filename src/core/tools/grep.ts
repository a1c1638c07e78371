import { t } from '@vscode/l10n';
import * as z from 'zod';
import { defineTool } from '../agent/tool';
import { clip } from '../files/lines';
import { findLines, MAX_FOUND_LINES, type FileAccess, type FoundLine } from '../files/search';
import { listing } from './listing';

const MAX_SHOWN = 200;
const MAX_PATTERN_LENGTH = 2000;

export function grep(access: FileAccess) {
  const { workspace } = access;
  return defineTool({
    name: 'grep',
    description:
      'Search file contents with a ripgrep regex. Start it with (?i) to ignore case. Skips ignored files.',
    parameters: z.object({
      pattern: z.string(),
      path: z.string().optional().describe('File or folder'),
      include: z.string().optional().describe('Glob, such as *.{ts,tsx}'),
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
          const searches = scopes.map((scope) =>
            findLines(access, scope, query, signal).catch(explainPattern),
          );
          const found = await Promise.all(searches);
          // Roots may lie inside one another.
          const lines = [
            ...new Map(found.flat().map((each) => [`${each.path}:${each.line}`, each])).values(),
          ];
          const stopped = found.some(({ length }) => length >= MAX_FOUND_LINES);

          const shown = lines.sort(byPlace).slice(0, MAX_SHOWN);
          const items = shown.map(({ path, line, text }) => `${workspace.label(path)}:${line}:${text}`);
          const advice = `${stopped ? 'The search stopped early, so there are more. ' : ''}Narrow the pattern, path or include.`;
          return {
            text:
              listing(items, maxCharacters, advice, lines.length) ||
              'No matches. Ignored, binary and secrets files were skipped.',
            summary: t('Searched for {0}, matches: {1}', pattern, `${lines.length}${stopped ? '+' : ''}`),
          };
        },
      };
    },
  });
}

function byPlace(a: FoundLine, b: FoundLine): number {
  return a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1;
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

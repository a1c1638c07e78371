// Reads Markdown as models write it, in Chinese too, and says where its links and file names lead.
import { Marked, Tokenizer, type MarkedToken } from 'marked';
import type { PanelMessage } from '../../protocol';

export const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;
const STRONG = /^\*\*(?![\s*])[^*\n]+(?<!\s)\*\*(?!\*)/;
const BARE_URL = /^(?:https?:\/\/|www\.)[^\s\u3000-\u303f\uff00-\uffef“”]+/i;

/** Chinese belongs to an address where it begins a segment or a value, as in `/wiki/北京`, or names a file. */
const SENTENCE_GOES_ON =
  /(?<=^[!-~]*(?:[a-z\d).,]|\/\/[^/]+\/))[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}](?!.*\.[a-z]{2,4}$).*/iu;

// A tokenizer returns false to leave the text to marked's own, and undefined for "no match".
const marked = new Marked({
  gfm: true,
  breaks: true,
  tokenizer: {
    // HTML is text. Only <br> counts, since a table cell has no other way to break a line.
    html: () => undefined,
    tag: (source) => (/^<br ?\/?>/i.test(source) ? false : undefined),

    // A single tilde marks a range, as in "3~5".
    del: (source) => (source.startsWith('~~') ? false : undefined),

    // CommonMark wants a space between punctuation and `**`, and Chinese is written without spaces.
    emStrong(source, masked, previous = '') {
      const length = source.startsWith('**') && STRONG.exec(masked.slice(-source.length))?.[0].length;
      if (!length || !CJK.test(previous + source.slice(0, length + 1))) return false;

      const text = source.slice(2, length - 2);
      return { type: 'strong', raw: source.slice(0, length), text, tokens: this.lexer.inlineTokens(text) };
    },

    // For the same reason, Chinese ends an address.
    url(source) {
      const address = BARE_URL.exec(source)?.[0].replace(SENTENCE_GOES_ON, '');
      return address ? Tokenizer.prototype.url.call(this, address) : undefined;
    },
  },
});

export function lex(source: string): MarkedToken[] {
  return marked.lexer(source) as MarkedToken[];
}

/** The message that following a link sends. The page itself never navigates. */
export type Destination = Extract<PanelMessage, { type: 'openFile' | 'openLink' }>;

const LINE = /(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?\d+)?$/;
const FILE_NAME = /\.[a-z][a-z\d]{0,9}$|(?:^|[/\\])(?:Makefile|Dockerfile)$/i;
const HOST_NAME = /^[^/\\]+\.(?:com|org|net|io|cn|dev|ai|local|internal)$/i;
const REFERENCE = /(?<![\p{L}\d_./\\@~-])(?:[a-z]:[/\\])?[\p{L}\d_./\\@~-]+:\d+(?::\d+)?(?:[-–]\d+)?/giu;

/** Where a Markdown link leads: the web or a file. Every other scheme leads nowhere. */
export function linkDestination(href: string): Destination | undefined {
  if (/^https?:\/\//i.test(href)) return { type: 'openLink', url: href };
  try {
    const file = fileAt(decodeURIComponent(href).replace(/#(?!L\d).*/, ''));
    return file && (!file.line || FILE_NAME.test(file.path) || file.path.includes('/')) ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Inline code is a link when all of it names a file, with a line or a folder. */
export function codeDestination(code: string): Destination | undefined {
  const file = fileAt(code);
  if (!file || !FILE_NAME.test(file.path) || HOST_NAME.test(file.path)) return undefined;

  const inFolder = /[/\\]/.test(file.path);
  // With a space and no line it is more likely a command, such as `node src/app.js`.
  return file.line || (inFolder && !file.path.includes(' ')) ? file : undefined;
}

/** Splits plain text around each `path:line`. */
export function findReferences(text: string): { text: string; destination?: Destination }[] {
  const parts = [];
  let offset = 0;

  for (const match of text.matchAll(REFERENCE)) {
    // Chinese runs straight into a path, as in "请看src/app.ts:3".
    const reference = match[0].replace(/^[^/\\]*\p{sc=Han}(?=[a-z])/iu, '');
    const destination = codeDestination(reference);
    if (!destination) continue;

    const end = match.index + match[0].length;
    parts.push({ text: text.slice(offset, end - reference.length) }, { text: reference, destination });
    offset = end;
  }
  return [...parts, { text: text.slice(offset) }];
}

function fileAt(reference: string): Extract<Destination, { type: 'openFile' }> | undefined {
  const line = LINE.exec(reference);
  const path = reference.slice(0, line?.index);

  // Two leading slashes name another machine, and a colon after anything but a drive is a scheme.
  if (!path || /^[/\\]{2}|[:*?"<>|\p{Cc}]/u.test(path.replace(/^[a-z]:(?=[/\\])/i, ''))) return undefined;
  return { type: 'openFile', path, line: Number(line?.[1]) || undefined };
}

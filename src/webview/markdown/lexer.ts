import { Marked, Tokenizer, type MarkedToken } from 'marked';

const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;
const STRONG = /^\*\*(?![\s*])[^*\n]+(?<!\s)\*\*(?!\*)/;
const BARE_URL = /^(?:https?:\/\/|www\.)[^\s\u3000-\u303f\uff00-\uffef“”]+/i;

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

    // For the same reason, Chinese punctuation ends an address.
    url(source) {
      const address = BARE_URL.exec(source)?.[0];
      return address ? Tokenizer.prototype.url.call(this, address) : undefined;
    },
  },
});

export function lex(source: string): MarkedToken[] {
  return marked.lexer(source) as MarkedToken[];
}

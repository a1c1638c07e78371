import { type Command, Scanner, type Word } from './scanner';

// PowerShell takes typographic quotes and dashes for the plain ones.
const SINGLE = /['‘-‛]/y;
const DOUBLE = /["“-„]/y;
const DASH = /^[–—―]/;

const KEYWORD =
  /^(?:if|elseif|else|switch|for|foreach|while|do|until|try|catch|finally|trap|function|filter|param|begin|process|end|class|enum|using|data|return|throw|exit|break|continue)$/i;
/** How a value starts, as opposed to the name of a program. */
const EXPRESSION = /^(?:[-–—―$@[({+!,'‘-‛"“-„]|[\d.]*\d$)/;
const ASSIGNMENT = /(?:\[[\w.[\]]{1,80}\])?\$[\w:.]+[ \t]*[-+*/%]?=|\w+=/y;
const WORD_END = /[\s\u0085;&|)}>]|$/y;

export class PowerShellScanner extends Scanner {
  protected readonly tokens = {
    blank: /(?:[^\S\r\n]|\u0085)+|`(?:\r\n?|\n)/y,
    separator: /&&|\|\|?|[;\r\n)}]/y,
    redirect: /[1-6*]?>(?:&(?=[12])|>)?/y,
  };

  protected readElement(command: Command): void {
    const leads = command.words.length === 0;
    // Even a comment can act: `#requires` loads modules.
    if (this.eat(/#[^\r\n]*|<#[^]*?(?:#>|$)/y) ?? (leads && this.eat(ASSIGNMENT))) {
      this.script.plain = false;
    } else if (this.eat(leads ? /&|\.(?=[\s$('"])/y : /&/y)) {
      this.readCall(command);
    } else if (!leads && this.eat(/--%(?=\s)/y)) {
      this.script.plain = false;
      for (const text of this.eat(/[^|\r\n]*/y)?.match(/\S+/g) ?? []) {
        command.words.push({ ...this.newWord(), text });
      }
    } else {
      const word = this.readWord();
      const written = this.source.slice(word.start, word.end);
      if (leads) command.runs = !EXPRESSION.test(written) && !(KEYWORD.test(written) && !command.pipedFrom);

      command.words.push(word);
    }
  }

  protected readRedirect(command: Command, operator: string): void {
    const target = this.readWord();
    if (target.start === target.end) this.script.broken = true;
    command.redirects.push({ operator, target });
  }

  /** After `&` or `.`, any value names the program. After a command, `&` makes it a job and starts another. */
  private readCall(command: Command): void {
    this.script.plain = false;
    if (command.words.length > 0) {
      this.restart(command);
      return;
    }
    this.eat(/[ \t]+/y);
    // The commands of a script block are read as they stand.
    command.runs = !this.sees(/\{/y);
    command.words.push(this.readWord());
  }

  private readWord(): Word {
    const word = this.newWord();
    if (this.readHereString(word) || this.readQuoted(word)) {
      // A word that starts with a quote ends with it, and what follows may be a member or an index.
      if (!this.sees(WORD_END) && !this.sees(/,/y)) this.script.plain = false;
    } else {
      this.readBareWord(word);
    }
    word.end = this.at;
    return word;
  }

  private readBareWord(word: Word): void {
    while (!this.sees(WORD_END)) {
      const start = this.at;
      if (word.text && word.literal && this.sees(/[({]/y)) break;
      if (this.readQuoted(word) || this.readExpansion(word)) continue;

      const bracket = this.eat(/@?[({]/y);
      if (bracket) {
        this.readGroup(bracket.endsWith('(') ? ')' : '}');
        word.text += this.source.slice(start, this.at);
        word.literal = false;
      } else {
        // After a comma or a parameter's colon a new token starts, so these may not be the text they seem.
        if (this.sees(/[`#<]|(?<![\w/.-])@/y)) word.literal = false;
        this.eat(/`(?=[^])/y);
        word.text += this.eat(/[\w./\\-]+|[^]/y) ?? '';
      }
    }
    word.text = word.text.replace(DASH, '-');
  }

  private readQuoted(word: Word): boolean {
    if (this.eat(SINGLE)) {
      word.text += (this.eat(/(?:[^'‘-‛]|['‘-‛]{2})*/y) ?? '').replace(/['‘-‛](.)/g, '$1');
      this.close(SINGLE);
    } else if (this.eat(DOUBLE)) {
      this.readInterpolated(word, /["“-„](?!["“-„])/y);
      this.close(DOUBLE);
    } else {
      return false;
    }
    return true;
  }

  private readHereString(word: Word): boolean {
    const opener = this.eat(/@['‘-‛"“-„](?=[ \t]*[\r\n])/y);
    if (!opener) return false;

    this.script.plain = false;
    if (/["“-„]/.test(opener)) this.readInterpolated(word, /[\r\n]["“-„]@/y);
    else word.text += this.eat(/[^]*?(?=[\r\n]['‘-‛]@|$)/y) ?? '';
    this.close(/[\r\n].@/y);
    return true;
  }

  private readInterpolated(word: Word, end: RegExp): void {
    while (!this.ended && !this.sees(end)) {
      if (this.readExpansion(word)) continue;
      if (this.sees(/`\w/y)) word.literal = false;
      this.eat(/`(?=[^])|["“-„](?=["“-„])/y);
      word.text += this.eat(/[^][^`$"“-„\r\n]*/y) ?? '';
    }
  }

  private readExpansion(word: Word): boolean {
    const start = this.at;
    if (this.eat(/\$\(/y)) this.readGroup(')');
    else if (!this.eat(/\$(?:\{[^}]*\}?|[\p{L}\p{N}_:?]+|[$^])/uy)) return false;
    word.text += this.source.slice(start, this.at);
    word.literal = false;
    return true;
  }
}

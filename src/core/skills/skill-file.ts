// One SKILL.md or prompt file: its front matter, its body, and the arguments that fill it in.
import { t } from '@vscode/l10n';
import { withLf } from '../text/lines';

export interface SkillFile {
  name: string | undefined;
  description: string;
  /** What to type after its slash command. */
  hint: string | undefined;
  forModel: boolean;
  forUser: boolean;
  body: string;
}

/** Throws the cause, in the user's language. Other fields, `allowed-tools` among them, are never read. */
export async function parseSkill(text: string): Promise<SkillFile> {
  const { front, body } = split(withLf(text).trim());
  const field = (name: string) => readField(front, name);
  const description = (await field('description')) ?? /^[#\s]*(.*)/.exec(body)?.[1];
  if (!description) throw new Error(t('It is empty.'));

  return {
    name: await field('name'),
    description,
    hint: await field('argument-hint'),
    forModel: !/^(true|yes)\b/i.test((await field('disable-model-invocation')) ?? ''),
    forUser: !/^(false|no)\b/i.test((await field('user-invo[ck]able')) ?? ''),
    body: body || description,
  };
}

function split(text: string): { front: string; body: string } {
  const lines = text.split('\n');
  const isFence = (line = '') => /^-{3,}\s*$/.test(line);
  if (!isFence(lines[0])) return { front: '', body: text };

  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  if (end < 0) throw new Error(t('Its front matter has no closing "---".'));
  return {
    front: lines.slice(1, end).join('\n'),
    body: lines
      .slice(end + 1)
      .join('\n')
      .trim(),
  };
}

/**
 * A field as one line. Each is read alone, so that a slip costs no other. Only quotes and blocks go by YAML's
 * rules: an unquoted colon, `#12` or `[file] [line]` is meant as it is written.
 */
async function readField(front: string, name: string): Promise<string | undefined> {
  let value = new RegExp(`^${name} *[:：](.*(?:\\n(?![\\w-]+ *[:：]|#).*)*)`, 'im').exec(front)?.[1] ?? '';
  if (/^\s*["'|>]/.test(value)) {
    const document = (await import('yaml')).parseDocument(`value: ${value}`);
    if (document.errors.length === 0) value = String(document.get('value'));
  }
  return value.replace(/\s+/g, ' ').trim() || undefined;
}

/** `$ARGUMENTS[0]`, `$ARGUMENTS`, `${input:name:hint}`, `${folder}`, and a `$1` that is no price. */
const PLACEHOLDER =
  /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$\{input:([\w-]+)(?::[^}\n]{0,200})?\}|\$\{(\w+)\}|\$(\d)(?![,.]?\d)/g;

/** A placeholder with nothing to fill it stays: the model has the arguments in the message too. */
export function fillIn(
  { body, hint, forModel }: SkillFile,
  typed: string,
  folders: Map<string, string>,
): string {
  const words = (typed.match(/(?:"[^"]*"|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"/g, '$1'));
  const inputs = [...new Set(body.match(/(?<=\$\{input:)[\w-]+/g))];

  const inputNamed = (name: string) => {
    const assigned = (input: string) => words.find((word) => word.startsWith(`${input}=`));
    if (inputs.some(assigned)) return assigned(name)?.slice(name.length + 1);
    return inputs.length === 1 ? typed || undefined : words[inputs.indexOf(name)];
  };

  // In a block of code, $1 is likelier the shell's or awk's.
  const parts = body.split('```').map((text, index) => ({ text, isCode: index % 2 === 1 }));
  // A skill that speaks of money, and hints at no arguments, means its $2 as money too.
  const priced = forModel && !hint && /\$\d([,.]?\d|[KM]\b)/.test(body);
  // Claude Code once counted from $1, and now counts from $0.
  const first = parts.some(({ text, isCode }) => !isCode && /\$0(?![,.]?\d)/.test(text)) ? 0 : 1;

  const filled = parts.map(({ text, isCode }) =>
    text.replace(PLACEHOLDER, (whole, index?: string, input?: string, folder?: string, digit?: string) => {
      if (index) return words[Number(index)] ?? whole;
      if (digit) return isCode || priced ? whole : (words[Number(digit) - first] ?? whole);
      if (input) return inputNamed(input) ?? whole;
      return folder ? (folders.get(folder) ?? whole) : typed;
    }),
  );
  return filled.join('```');
}

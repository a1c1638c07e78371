import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { causeOf } from '../files/file-errors';
import { head } from '../text/clip';
import { lineAt } from '../text/lines';

/** Errors and totals come last, so the end gets more room than the start. */
const START_SHARE = 0.3;
/** A job may be read again and again, and a conversation's files must not add up without limit. */
const MAX_FILES = 20;
const OUTPUT_FILE = /^output-\w+-\w+\.txt$/;

/** `output` if it fits; else its start and end, around a note that names a file with all of it. */
export async function excerpt(output: string, maxCharacters: number, folder: string): Promise<string> {
  if (output.length <= maxCharacters) return output;

  const where = await save(output, folder).then(
    (file) => `Use read_file or grep on ${file}`,
    (error: unknown) => `They could not be saved (${causeOf(error)})`,
  );
  const note = (first: number, last: number) => `\n[Lines ${first}-${last} are left out. ${where}]\n`;
  const room = Math.max(maxCharacters - note(output.length, output.length).length, 0);

  // Whole lines where there are any, and never half a character.
  const front = head(output, Math.floor(room * START_SHARE));
  const tail = output.slice(output.length - (room - front.length)).replace(/^[\udc00-\udfff]/, '');
  const start = front.slice(0, front.lastIndexOf('\n') + 1) || front;
  const lineEnd = tail.indexOf('\n');
  const end = lineEnd < tail.length / 2 ? tail.slice(lineEnd + 1) : tail;

  const lines = note(lineAt(output, start.length), lineAt(output, output.length - end.length - 1));
  return start.replace(/\n$/, '') + lines + end;
}

/** All of the output that an excerpt was cut from, while its file is kept. */
export async function savedOutputIn(text: string, folder: string): Promise<string | undefined> {
  const name = (await fs.readdir(folder).catch(() => [])).find((each) => text.includes(each));
  return name && fs.readFile(path.join(folder, name), 'utf8');
}

async function save(output: string, folder: string): Promise<string> {
  await fs.mkdir(folder, { recursive: true });
  const older = (await fs.readdir(folder)).filter((name) => OUTPUT_FILE.test(name)).sort();
  for (const name of older.slice(0, 1 - MAX_FILES)) await fs.rm(path.join(folder, name), { force: true });

  const file = path.join(folder, `output-${Date.now().toString(36)}-${randomBytes(2).toString('hex')}.txt`);
  await fs.writeFile(file, output, { mode: 0o600 });
  return file;
}

// What the model is told besides the user's messages: the environment, the mode, and AGENTS.md.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { unlessAborted } from '../agent/abort';
import { budgetOf } from '../agent/budget';
import { authorize } from '../agent/call';
import { describeEnvironment, describeMode, type Briefing } from '../agent/system-prompt';
import type { Turn } from '../agent/turn';
import { ENVIRONMENT, noteOn } from '../conversation/context';
import { newId } from '../conversation/entries';
import { decodeText } from '../files/encoding';
import type { Workspace } from '../files/workspace';

/** More than any window's share of a file, in any encoding. */
const MAX_RULES_BYTES = 256 * 1024;

export class Briefer {
  /** So that a step costs one `stat` a root, and a link that leaves the workspace asks once. */
  private readonly rules = new Map<string, { stamp: string; text: string }>();

  /** `describeShell` gives a sentence or two for the system prompt. */
  constructor(
    private readonly workspace: Workspace,
    private readonly describeShell: () => Promise<string>,
  ) {}

  /** Records whatever differs from what the model can still see. */
  async brief(turn: Turn): Promise<void> {
    const { roots } = this.workspace;

    const shell = await unlessAborted(this.describeShell(), turn.signal);
    const environment = describeEnvironment({ platform: process.platform, shell, roots, now: new Date() });

    const briefings = [{ topic: ENVIRONMENT, text: environment }, describeMode(turn.permissions())];
    for (const root of roots)
      briefings.push(await this.describeRules(turn, path.join(root.path, 'AGENTS.md')));

    const context = turn.conversation.context;
    for (const { topic, text, assumed } of briefings) {
      const told = noteOn(topic, context);
      if (told !== text && !(told === undefined && assumed)) turn.record({ type: 'note', topic, text });
    }
  }

  private async describeRules(turn: Turn, file: string): Promise<Briefing> {
    const topic = `rules:${file}`;
    const label = this.workspace.label(file);
    const rules = await this.readRules(turn, file);
    if (!rules) return { topic, text: `${label} no longer applies.`, assumed: true };

    const limit = budgetOf(turn.model.traits().contextWindow).resultCharacters;
    const cut = rules.length > limit ? '\n(Cut here. Use read_file for the rest.)' : '';
    return { topic, text: `The project's instructions, from ${label}:\n${rules.slice(0, limit)}${cut}` };
  }

  private async readRules(turn: Turn, file: string): Promise<string> {
    const stats = fs.existsSync(file) ? fs.statSync(file) : undefined;
    if (!stats?.isFile()) return '';

    const stamp = `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
    const known = this.rules.get(file);
    if (known?.stamp === stamp) return known.text;

    const target = await this.workspace.resolve(file);
    const call = { id: newId(), tool: 'read_file', title: t('Read {0}', target.label) };
    const refused = await authorize(turn, { ...call, action: { kind: 'read', target } });
    const text = refused ? '' : await readStart(target.path).catch(() => '');
    this.rules.set(file, { stamp, text });
    return text;
  }
}

async function readStart(file: string): Promise<string> {
  const bytes = Buffer.concat(await fs.createReadStream(file, { end: MAX_RULES_BYTES }).toArray());
  const whole = bytes.length > MAX_RULES_BYTES ? bytes.subarray(0, bytes.lastIndexOf('\n') + 1) : bytes;
  return (await decodeText(whole))?.text.replaceAll('\r\n', '\n').trim() ?? '';
}

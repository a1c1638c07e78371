// A reply's tool calls, from their arguments to their results. Whatever happens, each has a result.
import { t } from '@vscode/l10n';
import { unlessAborted } from '../agent/abort';
import { recordOf, type Action } from '../agent/action';
import { gate } from '../agent/gate';
import type { Plan, ToolContext, Tracked } from '../agent/tool';
import { stampsOf } from '../conversation/context';
import { callKey, type Draft, type EntryOf, type ToolCall } from '../conversation/entries';
import { estimateEntries, imageBytes } from '../conversation/tokens';
import { turnAt } from '../conversation/turns';
import { clip, clipMiddle } from '../text/clip';
import { MAX_CARD_OUTPUT, type RunningCall } from './activity';
import { IMAGE_BYTES, MIN_RESULT_CHARACTERS } from './budget';
import type { Turn } from './turn';

type Result = Draft<EntryOf<'result'>>;
type Report = Pick<Result, 'status' | 'text' | 'summary'>;
type Request = Pick<ToolCall, 'name' | 'arguments' | 'cut'>;

const MAX_SUMMARY = 200;

/** Each read may start a search or a child conversation. */
const MAX_SIDE_BY_SIDE = 8;

/** Runs the calls and records their results in order, within the step's budget. Returns the results' texts. */
export async function runCalls(turn: Turn, reply: { id: string; calls: ToolCall[] }): Promise<string[]> {
  // What a tool that does not exist was meant to do is not known.
  const does = ({ name }: Request) => toolNamed(turn, name)?.does ?? 'edits';
  const results: Result[] = [];
  const started: Promise<Result>[] = [];
  let editFailed = false;

  for (const [index, request] of reply.calls.entries()) {
    const reads = does(request) === 'reads';
    const room = turn.budget.step - estimateEntries(results);
    const characters = reads ? Infinity : Math.max(MIN_RESULT_CHARACTERS, Math.floor(room * 2));

    for (const next of reply.calls.slice(started.length, index + (reads ? MAX_SIDE_BY_SIDE : 1))) {
      if (reads && does(next) !== 'reads') break;
      const call = new Call(turn, callKey(reply.id, started.length), next.name, characters);
      started.push(editFailed && !reads ? Promise.resolve(call.skip()) : call.run(next));
    }

    const result = (await started[index]) as Result;
    const fits = estimateEntries([result]) <= room && imageBytes([...results, result]) <= IMAGE_BYTES.step;
    const kept = fits || index === 0 || !reads || isShort(result) ? result : leftOut(result);
    editFailed ||= does(request) === 'edits' && result.status !== 'ok';
    results.push(kept);
    turn.record(kept);
  }
  return results.map(({ text }) => text);
}

/** The gate or the user said no. It ends the call, wherever it is thrown. */
class Refused extends Error {
  constructor(readonly report: Report) {
    super(report.text);
  }
}

/** One call. Attachments and briefings are read through one too, so that they pass the same gate. */
export class Call {
  readonly context: ToolContext;
  private readonly shown: RunningCall;
  private readonly kept: Partial<Result> = { action: { kind: 'none' } };

  constructor(
    private readonly turn: Turn,
    id: string,
    tool: string,
    maxCharacters = Infinity,
  ) {
    const { signal, conversation, model } = turn;
    this.shown = { id, tool, title: tool, action: { kind: 'none' }, output: '' };
    this.context = {
      signal,
      conversation,
      model,
      maxCharacters: Math.min(maxCharacters, turn.budget.resultCharacters),
      outputFolder: conversation.outputFolder,
      stampsOf: (path) => stampsOf(conversation.context, path),
      authorize: (action) => this.authorize(action),
    };
  }

  async run(request: Request): Promise<Result> {
    const { signal } = this.turn;
    try {
      signal.throwIfAborted();
      return this.result(await this.carryOut(await unlessAborted(this.prepare(request), signal)));
    } catch (error) {
      if (error instanceof Refused) return this.result(error.report);
      return this.result(signal.aborted ? stopped(this.shown.title) : failed(this.shown.title, error));
    } finally {
      this.turn.calls.delete(this.shown);
    }
  }

  skip(): Result {
    return this.result({
      status: 'stopped',
      text: 'Skipped, because a change before it in the same reply failed or was refused. Send it again if it still applies.',
      summary: t('Skipped {0}, because a change before it was not made', this.shown.tool),
    });
  }

  private async prepare({ name, arguments: written, cut }: Request): Promise<Plan> {
    if (cut) {
      throw new Error(
        'This call was cut off, so it did not run. Send it again, in smaller parts if it is long.',
      );
    }
    const tool = toolNamed(this.turn, name);
    if (tool) return tool.prepare(written, this.context);

    const names = this.turn.conversation.context.tools?.tools.map((spec) => spec.name) ?? [];
    throw new Error(`There is no tool named "${name}". The tools are: ${names.join(', ')}.`);
  }

  private async carryOut(plan: Plan): Promise<Report> {
    const { turn } = this;
    const snapshots = turn.agent.snapshots(turn.conversation);
    const { action } = plan;
    this.shown.title = plan.title;
    if (action.kind !== 'change' && action.kind !== 'command') {
      this.kept.action = recordOf(action, { shows: () => false });
      await this.pass(action);
      return this.perform(plan, false, () => Promise.resolve({}));
    }

    action.restorable ??= await snapshots.covers(action);
    this.kept.action = recordOf(action, { shows: ({ secret, outside }) => !secret && !outside });
    for (;;) {
      const approved = await this.pass(action);
      await turn.claimWorkspace();
      const earlier = turnAt(turn.conversation.branch).flatMap(
        (entry) => ('changes' in entry && entry.changes) || [],
      );
      const following = await snapshots.follow(action, earlier);
      action.restorable &&= following.complete;

      // Those waits can be long, so the gate has the last word after them.
      const ruling = gate(action, turn.agent.permissions(turn.conversation));
      if (ruling.verdict === 'allow' || (ruling.verdict === 'ask' && isWithin(ruling.cautions, approved))) {
        const sandboxed = ruling.verdict === 'allow' && ruling.sandboxed;
        this.kept.action = recordOf(action, { sandboxed, shows: ({ secret }) => !secret });
        this.show(action, sandboxed);
        return this.perform(plan, sandboxed, () => following.finish());
      }
      // What changed while nothing of ours ran is not ours.
      await following.finish();
    }
  }

  private async perform(plan: Plan, sandboxed: boolean, finish: () => Promise<Tracked>): Promise<Report> {
    const { turn, shown } = this;
    let tracked: Promise<Tracked> | undefined;
    const changed = () => (tracked ??= finish());
    const show = (text: string) => {
      shown.output = clipMiddle(shown.output + text, MAX_CARD_OUTPUT);
      turn.emit({ type: 'output', call: shown, text });
    };

    try {
      turn.signal.throwIfAborted();
      this.kept.ran = true;
      const outcome = await plan.run({ sandboxed, show, changed });
      return { ...outcome, status: outcome.status ?? 'ok' };
    } finally {
      Object.assign(this.kept, await changed());
    }
  }

  private async authorize(action: Action): Promise<void> {
    const { title, action: own } = this.shown;
    const running = this.turn.calls.has(this.shown);
    this.shown.title = titleOf(action) ?? title;
    try {
      await this.pass(action);
      this.kept.also = [...(this.kept.also ?? []), recordOf(action, { shows: () => false })];
    } finally {
      Object.assign(this.shown, { title, action: own });
      if (!running) this.turn.calls.delete(this.shown);
    }
  }

  /** Takes an action through the gate, or throws. If the user was asked, returns the cautions that they saw. */
  private async pass(action: Action): Promise<string[] | undefined> {
    const { turn, shown } = this;
    const decide = () => gate(action, turn.agent.permissions(turn.conversation));
    let approved: string[] | undefined;

    this.show(action);
    for (let ruling = decide(); ruling.verdict !== 'allow'; ruling = decide()) {
      if (ruling.verdict === 'block') throw new Refused({ status: 'blocked', ...ruling.refusal });
      if (isWithin(ruling.cautions, approved)) break;

      const answer = await turn.ask(shown, action, ruling);
      if (answer.choice === 'deny') throw new Refused(denied(shown.title, action, answer.reason));
      if (answer.choice === 'stop') turn.stop();
      turn.signal.throwIfAborted();
      approved = ruling.cautions;
      // A server is asked about once, and again when its entry changes.
      if (action.kind === 'server') await turn.agent.rules.add(ruling.rules);
    }
    return approved;
  }

  /** The user sees every line of what they are asked about, also where the log keeps none. */
  private show(action: Action, sandboxed = false) {
    this.shown.action = recordOf(action, { sandboxed, shows: () => true });
    this.turn.calls.add(this.shown);
    this.turn.emit({ type: 'call', call: this.shown });
  }

  private result(report: Report): Result {
    const summary = clip(report.summary, MAX_SUMMARY);
    return { type: 'result', call: this.shown.id, ...this.kept, ...report, summary };
  }
}

const toolNamed = (turn: Turn, name: string) =>
  turn.tools.find(({ spec }) => spec.name === name.toLowerCase());

/** An approval holds unless there is something new to warn of. */
const isWithin = (cautions: string[], approved: string[] | undefined) =>
  approved !== undefined && cautions.every((caution) => approved.includes(caution));

function titleOf(action: Action): string | undefined {
  if (action.kind === 'read') return t('Read {0}', action.target.label);
  if (action.kind === 'network') return t('Fetch {0}', action.url);
  return action.kind === 'server' ? t('Start the MCP server {0}', action.server) : undefined;
}

function denied(title: string, action: Action, reason: string | undefined): Report {
  const rejected = action.kind === 'change';
  const what = rejected ? 'rejected this change, so nothing was changed' : 'denied this, so it did not run';
  const next = reason
    ? `They said: ${reason}`
    : 'Do not try it again or work around it; go on without it, or ask them.';
  return {
    status: 'denied',
    text: `The user ${what}. ${next}`,
    summary: rejected ? t('Rejected: {0}', title) : t('Denied: {0}', title),
  };
}

const stopped = (title: string): Report => ({
  status: 'stopped',
  text: 'The user stopped the turn before this call finished.',
  summary: t('Stopped: {0}', title),
});

const failed = (title: string, error: unknown): Report => ({
  status: 'failed',
  text: `Error: ${error instanceof Error ? error.message : String(error)}`,
  summary: t('Failed: {0}', title),
});

/** Leaving it out would save nothing. */
const isShort = ({ text, images }: Result) => text.length < 300 && !images;

const leftOut = (result: Result): Result => ({
  ...result,
  seen: undefined,
  images: undefined,
  status: 'failed',
  text: 'Left out: the results before it took all the room that one step has. Ask for it again.',
  summary: clip(t('No room in this step: {0}', result.summary), MAX_SUMMARY),
});

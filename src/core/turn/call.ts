// A reply's tool calls, from their arguments to their results. Whatever happens, each has a result.
import { t } from '@vscode/l10n';
import { unlessAborted } from '../agent/abort';
import { recordOf, type Action } from '../agent/action';
import { gate } from '../agent/gate';
import type { Plan, Tool, ToolContext, Tracked } from '../agent/tool';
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
  const results: Result[] = [];
  const room = () => turn.budget.step - estimateEntries(results);
  let editFailed = false;

  for (const { does, requests } of inBatches(turn, reply.calls)) {
    // A read that does not fit can be left out afterwards. Anything else has happened by then, so it is cut to fit.
    const characters = does === 'reads' ? Infinity : Math.max(MIN_RESULT_CHARACTERS, Math.floor(room() * 2));
    const running = requests.map(async (request, index) => {
      const call = new Call(turn, callKey(reply.id, results.length + index), request.name, characters);
      return editFailed && does !== 'reads' ? call.skip() : call.run(request);
    });

    for (const call of running) {
      const result = await call;
      const fits =
        estimateEntries([result]) <= room() && imageBytes([...results, result]) <= IMAGE_BYTES.step;
      const kept = fits || results.length === 0 || does !== 'reads' ? result : withoutRoom(result);
      editFailed ||= does === 'edits' && result.status !== 'ok';
      results.push(kept);
      turn.record(kept);
    }
  }
  return results.map(({ text }) => text);
}

/** Reads that follow each other run side by side. Any other call runs alone. */
function inBatches(turn: Turn, requests: Request[]) {
  const batches: { does: Tool['does']; requests: Request[] }[] = [];
  for (const request of requests) {
    // A tool that does not exist may have been meant to change something.
    const does = toolNamed(turn, request.name)?.does ?? 'edits';
    const last = batches.at(-1);
    if (does === 'reads' && last?.does === does && last.requests.length < MAX_SIDE_BY_SIDE)
      last.requests.push(request);
    else batches.push({ does, requests: [request] });
  }
  return batches;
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
      text: 'Skipped, because a change or an unknown call before it in the same reply failed or was refused. Send it again if it still applies.',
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

      const answer = await turn.ask(shown, action, ruling, () => decide().verdict === 'ask');
      if (answer.choice === 'moot') continue;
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

/** What stands for a read that the step has no room for. */
function withoutRoom(result: Result): Result {
  const { text, images, child, summary } = result;
  if (text.length < MIN_RESULT_CHARACTERS / 5 && !images) return result;
  // A child's answer has been paid for, and asking again would cost as much.
  if (child) return { ...result, text: clipMiddle(text, MIN_RESULT_CHARACTERS) };
  return {
    ...result,
    seen: undefined,
    images: undefined,
    status: 'failed',
    text: 'Left out: the results before it took all the room that one step has. Ask for it again.',
    summary: clip(t('No room in this step: {0}', summary), MAX_SUMMARY),
  };
}

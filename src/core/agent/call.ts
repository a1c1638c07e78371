// One tool call, from its arguments to its result. Whatever happens, there is a result for the model.
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Draft, Entry, EntryOf, ToolCall } from '../conversation/entries';
import { clip } from '../text/clip';
import { unlessAborted } from './abort';
import type { Action } from './action';
import { askUser } from './approval';
import { budgetOf } from './budget';
import { gate } from './gate';
import type { Plan, ToolContext } from './tool';
import type { PlannedCall, Tracked, Turn } from './turn';

type Result = Draft<EntryOf<'result'>>;
type Report = Omit<Result, 'type' | 'call'>;

const MAX_SUMMARY = 200;

export async function runCall(
  turn: Turn,
  id: string,
  call: Pick<ToolCall, 'name' | 'arguments' | 'cut'>,
): Promise<Result> {
  const context = toolContext(turn);
  const kept: Partial<Report> = {};
  let title = call.name;
  let report: Report;

  try {
    turn.signal.throwIfAborted();
    const plan = await unlessAborted(prepare(turn, call, context), turn.signal);
    title = plan.title;
    if (plan.action.kind === 'change') kept.diff = plan.action.diff;

    const action = readsOwnOutput(plan.action, context) ? { kind: 'none' as const } : plan.action;
    const refusal = await authorize(turn, { id, tool: call.name, title, action });
    report = refusal ?? (await run(turn, plan, (tracked) => Object.assign(kept, tracked)));
  } catch (error) {
    report = turn.signal.aborted ? stopped(title) : failed(title, error);
  }
  return { type: 'result', call: id, ...kept, ...report, summary: clip(report.summary, MAX_SUMMARY) };
}

/** Shows the call and takes it through the gate. Returns why it may not happen, or undefined if it may. */
export async function authorize(turn: Turn, call: PlannedCall): Promise<Report | undefined> {
  turn.emit({ type: 'call', call });
  let ruling = gate(call.action, turn.permissions());

  if (ruling.verdict === 'ask') {
    const answer = await askUser(turn, ruling.action);
    if (answer.choice === 'deny') return denied(call, answer.reason);
    if (answer.choice === 'stop') turn.stop();
    // Read-only mode may have been switched on while the question was open.
    ruling = gate(call.action, turn.permissions());
  }

  turn.signal.throwIfAborted();
  return ruling.verdict === 'block' ? { status: 'blocked', ...ruling.refusal } : undefined;
}

async function prepare(turn: Turn, call: Pick<ToolCall, 'name' | 'arguments' | 'cut'>, context: ToolContext) {
  if (call.cut)
    throw new Error(
      'This call was cut off, so it did not run. Send it again, in smaller parts if it is long.',
    );

  const tool = turn.tools.find(({ spec }) => spec.name === call.name.toLowerCase());
  if (tool) return tool.prepare(call.arguments, context);

  const names = turn.tools.map(({ spec }) => spec.name);
  throw new Error(`There is no tool named "${call.name}". The tools are: ${names.join(', ')}.`);
}

async function run(turn: Turn, plan: Plan, report: (tracked: Tracked) => void): Promise<Report> {
  const { action } = plan;
  const changes = action.kind === 'change' || action.kind === 'command';
  if (changes) await turn.claimWorkspace();
  turn.signal.throwIfAborted();

  const outcome = await plan.run({
    show: (text) => turn.emit({ type: 'output', text }),
    track: (change) => (changes ? turn.track(action, change, report) : change()),
  });
  return { ...outcome, status: outcome.status ?? 'ok' };
}

function toolContext(turn: Turn): ToolContext {
  const { conversation } = turn;
  return {
    signal: turn.signal,
    permissions: turn.permissions(),
    maxCharacters: budgetOf(turn.model.traits().contextWindow).resultCharacters,
    outputFolder: conversation.outputFolder,
    lastSeen: (file) => lastSeen(conversation.branch, file),
  };
}

function lastSeen(branch: readonly Entry[], file: string): string | undefined {
  const stampIn = (entry: Entry | undefined) =>
    entry?.type === 'user' || entry?.type === 'result'
      ? entry.seen?.findLast((seen) => seen.path === file)?.stamp
      : undefined;
  return stampIn(branch.findLast(stampIn));
}

/** The rest of a long command's output is outside the workspace, but the user approved the command. */
function readsOwnOutput(action: Action, { outputFolder }: ToolContext): boolean {
  return action.kind === 'read' && path.relative(outputFolder, path.dirname(action.target.path)) === '';
}

function denied({ title, action }: PlannedCall, reason: string | undefined): Report {
  const what =
    action.kind === 'change'
      ? 'rejected this change, so the file is as it was'
      : 'denied this, so it did not run';
  const next = reason
    ? `They said: ${reason}`
    : 'Do not try it again or work around it; go on without it, or ask them.';
  return {
    status: 'denied',
    text: `The user ${what}. ${next}`,
    summary: action.kind === 'change' ? t('Rejected: {0}', title) : t('Denied: {0}', title),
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

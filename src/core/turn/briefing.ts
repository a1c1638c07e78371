// What the model is told besides the user's messages. It is all in the log, frozen when written, so that
// neither a new day nor a new release changes what an earlier request began with.
import { unlessAborted } from '../agent/abort';
import type { Briefer } from '../agent/tool';
import { noteOn } from '../conversation/context';
import { newId } from '../conversation/entries';
import { Call } from './call';
import type { Turn } from './turn';

/** Records whatever differs from what the model can still see. */
export async function brief(turn: Turn): Promise<void> {
  const offered = await freezeTools(turn);
  const tools = turn.tools.filter(({ spec }) => offered.includes(spec.name));
  const isFirstRequest = !turn.conversation.branch.some(({ type }) => type === 'assistant');
  const { context } = new Call(turn, newId(), 'read_file');

  for (const briefer of [...turn.agent.briefers, ...tools.flatMap((tool) => tool.brief ?? [])]) {
    const briefings = await unlessAborted(Promise.resolve(briefer(context)), turn.signal);
    for (const { topic, text, assumed, opening, warning } of briefings) {
      const told = noteOn(topic, turn.conversation.context);
      const system = (opening && told === undefined && isFirstRequest) || undefined;
      if (told !== text && !(told === undefined && assumed))
        turn.record({ type: 'note', topic, text, system, warning });
    }
  }
}

/** For a briefer that searches the disk. It looks before a message and after a summary, and not at every step. */
export function atEachMessage(briefer: Briefer): Briefer {
  return (context) => {
    const { branch } = context.conversation;
    const news = branch.slice(branch.findLastIndex(({ type }) => type === 'assistant') + 1);
    return news.some(({ type }) => ['user', 'resume', 'summary'].includes(type)) ? briefer(context) : [];
  };
}

/** The tools change only when the provider's cache is lost anyway. Returns their names. */
async function freezeTools(turn: Turn): Promise<string[]> {
  const { branch, context } = turn.conversation;
  const { tools: frozen, summary } = context;
  const { model } = turn.model.origin;

  const holds =
    frozen?.model === model &&
    frozen.tools.every(({ name }) => turn.tools.some(({ spec }) => spec.name === name)) &&
    (!summary || branch.lastIndexOf(summary) < branch.lastIndexOf(frozen));
  const tools = holds ? frozen.tools : await availableTools(turn);
  if (!holds) turn.record({ type: 'tools', model, instructions: turn.agent.instructions, tools });
  return tools.map(({ name }) => name);
}

async function availableTools({ tools }: Turn) {
  const available = await Promise.all(tools.map(async (tool) => (await tool.available?.()) ?? true));
  return tools.filter((_, index) => available[index]).map(({ spec }) => spec);
}

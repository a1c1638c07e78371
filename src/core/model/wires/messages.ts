// Anthropic's Messages, which the coding plans and most local servers speak too.
import type { ToolCall } from '../../conversation/entries';
import { asCount, asFields, asText, parseJson, type Fields } from '../../text/json';
import { Draft, readUsage } from '../draft';
import {
  NO_REASONING,
  parseDataUrl,
  replay,
  withoutCutReasoning,
  type FittedMessage,
  type FittedReply,
  type FittedRequest,
  type Opaque,
  type Part,
  type Recipient,
  type Wire,
} from '../wire';

interface WireMessage {
  role: 'user' | 'assistant';
  content: Fields[];
}

/** The wire requires a limit. This one holds a long file, and an endpoint that allows less says so. */
const OUTPUT_TOKENS = 32_000;
const MIN_THINKING_TOKENS = 1024;

/** Newer models take an effort, and older ones a budget. The newest hide their thinking unless asked for it. */
const level = (effort: string, budget: number, more?: Fields) => [
  { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort }, ...more },
  { thinking: { type: 'enabled', budget_tokens: budget }, ...more },
];

export const messages: Wire = {
  path: 'messages',
  listPath: 'models?limit=1000',
  headers: (key) => ({ 'anthropic-version': '2023-06-01', ...(key && { 'x-api-key': key }) }),
  thinking: () => ({
    off: [{ thinking: { type: 'disabled' } }],
    low: level('low', 2048),
    high: level('high', OUTPUT_TOKENS / 2),
    max: level('max', OUTPUT_TOKENS, { max_tokens: 2 * OUTPUT_TOKENS }),
  }),
  fields: () => ({ max_tokens: OUTPUT_TOKENS, cache_control: { type: 'ephemeral' } }),
  write,
  draft: (onPiece) => new MessagesDraft(onPiece),
};

function write(request: FittedRequest, to: Recipient): Fields {
  const { cache_control: mark, ...fields } = to.fields;
  const system = textBlocks(request.messages.find(({ role }) => role === 'system')?.text ?? '');
  const turns = writeTurns(request.messages, to);

  // A mark finds the cache only within 20 blocks, so the place where the last request ended gets one too.
  const asked = turns.filter(({ role }) => role === 'user').map(({ content }) => content);
  for (const blocks of [system, ...asked.slice(-2)])
    Object.assign(blocks.at(-1) ?? {}, { cache_control: mark });

  const tools = request.tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
  return {
    ...fields,
    thinking: fitThinking(fields, turns),
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages: turns,
  };
}

/** A budget must leave room for the answer, and cannot begin in a tool loop that began without thinking. */
function fitThinking({ thinking, max_tokens: limit }: Fields, turns: WireMessage[]): unknown {
  const budget = asCount(asFields(thinking).budget_tokens);
  if (budget === undefined) return thinking;

  const loopStart = turns.findLastIndex(({ role, content }) => role === 'user' && !content.some(isResult));
  const opening = turns[loopStart + 1]?.content[0];
  if (opening && !isThinking(opening)) return undefined;

  const room = Math.floor((asCount(limit) ?? 0) / 2);
  return { type: 'enabled', budget_tokens: Math.max(MIN_THINKING_TOKENS, Math.min(budget, room)) };
}

function writeTurns(given: FittedMessage[], to: Recipient): WireMessage[] {
  const turns: WireMessage[] = [];
  for (const message of given) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const content = writeBlocks(message, to);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  // Ending on a reply would ask the model to go on with its words, which newer models refuse.
  if (turns.at(-1)?.role !== 'user') turns.push({ role: 'user', content: textBlocks('Go on.') });
  return turns;
}

function writeBlocks(message: FittedMessage, to: Recipient): Fields[] {
  if (message.role === 'system') return [];
  if (message.role === 'assistant') return writeReply(message, to);

  const images = (message.images ?? []).map(parseDataUrl).map(({ mimeType, base64 }) => ({
    type: 'image',
    source: { type: 'base64', media_type: mimeType, data: base64 },
  }));
  const content = [...textBlocks(message.text), ...images];
  if (message.role === 'user') return content;
  return [{ type: 'tool_result', tool_use_id: message.callId, ...(content.length > 0 && { content }) }];
}

function writeReply(reply: FittedReply, to: Recipient): Fields[] {
  const blocks: Fields[] = [];
  for (const part of replay(reply)) {
    if (part.kind === 'reasoning') blocks.push(part.fields);
    if (part.kind === 'call') {
      const { id, name, arguments: written } = part.call;
      blocks.push({ type: 'tool_use', id, name, input: asFields(parseJson(written)) });
    }
    if (part.kind === 'text') {
      // Text after a call would stand between it and its result.
      const firstCall = blocks.findIndex(({ type }) => type === 'tool_use');
      blocks.splice(firstCall < 0 ? blocks.length : firstCall, 0, ...textBlocks(part.text));
    }
  }

  if (to.echo !== 'always' || blocks.some(isThinking)) return blocks;
  return [{ type: 'thinking', thinking: NO_REASONING, signature: '' }, ...blocks];
}

/** A blank block is refused. */
const textBlocks = (text: string): Fields[] => (text.trim() ? [{ type: 'text', text }] : []);
const isResult = ({ type }: Fields) => type === 'tool_result';
const isThinking = ({ type }: Fields) => type === 'thinking' || type === 'redacted_thinking';

class MessagesDraft extends Draft {
  private readonly blocks: Fields[] = [];
  /** A gateway may use one index for block after block. */
  private readonly byIndex = new Map<unknown, Fields>();
  private readonly counts: Record<string, number | undefined> = {};

  get opaque(): Opaque {
    const parts = this.blocks.flatMap((block): Part[] => {
      if (isThinking(block)) return [{ kind: 'reasoning', fields: block }];
      if (block.type === 'text') return [{ kind: 'text', length: asText(block.text).length, fields: {} }];
      return block.type === 'tool_use' ? [{ kind: 'call', fields: {} }] : [];
    });
    return { api: 'messages', parts: withoutCutReasoning(parts) };
  }

  get signed(): boolean {
    return this.blocks.some((block) => isThinking(block) && (block.signature ?? block.data));
  }

  protected get calls(): ToolCall[] {
    const uses = this.blocks.filter(({ type }) => type === 'tool_use');
    return uses.map(({ id, name, input, partial_json: written }) => {
      // A gateway may give the whole input at the start, where Anthropic gives an empty one.
      const whole = Object.keys(asFields(input)).length > 0 ? JSON.stringify(input) : '';
      return { id: asText(id), name: asText(name), arguments: asText(written) || whole };
    });
  }

  add(event: Fields): void {
    switch (event.type) {
      case 'message_start':
        return this.count(asFields(event.message).usage);
      case 'content_block_start': {
        const block = asFields(event.content_block);
        this.blocks.push(block);
        this.byIndex.set(event.index, block);
        return this.show(block);
      }
      case 'content_block_delta':
        return this.grow(this.byIndex.get(event.index) ?? {}, asFields(event.delta));
      case 'message_delta':
        this.finishReason = asText(asFields(event.delta).stop_reason) || this.finishReason;
        return this.count(event.usage);
      case 'message_stop':
        this.ended = true;
    }
  }

  private grow(block: Fields, delta: Fields): void {
    for (const name of ['text', 'thinking', 'signature', 'partial_json']) {
      if (asText(delta[name])) block[name] = asText(block[name]) + asText(delta[name]);
    }
    this.show(delta);
  }

  private show({ text, thinking }: Fields): void {
    this.addReasoning(asText(thinking));
    this.addText(asText(text));
  }

  /** Later counts correct earlier ones, each by itself. `input_tokens` leaves out the cache's. */
  private count(usage: unknown): void {
    const latest = (name: string) =>
      (this.counts[name] = asCount(asFields(usage)[name]) ?? this.counts[name]);
    const cachedInput = latest('cache_read_input_tokens');
    const cacheWrite = latest('cache_creation_input_tokens');
    const input = (latest('input_tokens') ?? 0) + (cachedInput ?? 0) + (cacheWrite ?? 0);
    const output = latest('output_tokens') ?? 0;
    this.usage =
      readUsage({ input, cachedInput, cacheWrite, output }) ?? (this.usage && { ...this.usage, output });
    this.billed = latest('cost');
  }
}

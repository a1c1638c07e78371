// OpenAI's Chat Completions, in the habits of every provider that copies it.
import type { ToolCall } from '../../conversation/entries';
import { asCount, asFields, asList, asText, isFields, type Fields } from '../../text/json';
import { Draft, isWhole, readUsage } from '../draft';
import {
  bearer,
  NO_REPLY,
  type FittedMessage,
  type FittedReply,
  type FittedRequest,
  type Opaque,
  type Recipient,
  type Wire,
} from '../wire';

export const chat: Wire = {
  path: 'chat/completions',
  listPath: 'models',
  headers: bearer,
  thinking: (provider, model) => provider.thinking(model),
  fields: (provider, model) => ({ stream_options: { include_usage: true }, ...provider.fields?.(model) }),
  write,
  draft: (onPiece) => new ChatDraft(onPiece),
};

function write({ messages, tools }: FittedRequest, to: Recipient): Fields {
  const written: Fields[] = [];
  const images: string[] = [];

  function add(message: FittedMessage) {
    const needsTurn = to.provider.alternates && message.role === 'user' && written.at(-1)?.role === 'tool';
    if (needsTurn) written.push({ role: 'assistant', content: NO_REPLY });
    written.push(writeMessage(message, to));
  }

  for (const [index, message] of messages.entries()) {
    add(message);
    // A result holds only text here, and nothing may come between the results of one reply.
    if (message.role === 'tool') images.push(...(message.images ?? []));
    if (images.length > 0 && messages[index + 1]?.role !== 'tool') {
      add({ role: 'user', text: 'The images of the tool results above:', images: images.splice(0) });
    }
  }

  return {
    ...to.fields,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    messages: written,
  };
}

function writeMessage(message: FittedMessage, to: Recipient): Fields {
  const { role, text } = message;
  if (role === 'assistant') return writeReply(message, to);
  if (role === 'tool') return { role, tool_call_id: message.callId, content: text };
  if (role === 'system' || message.images.length === 0) return { role, content: text };

  const parts = message.images.map((url) => ({ type: 'image_url', image_url: { url } }));
  return { role, content: text ? [{ type: 'text', text }, ...parts] : parts };
}

function writeReply(reply: FittedReply, to: Recipient): Fields {
  const calls = reply.calls.map((call, index) => ({
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    extra_content: call.opaque ?? (index === 0 ? to.provider.noSignature : undefined),
  }));

  const text = reply.text || (calls.length > 0 ? '' : NO_REPLY);
  return {
    role: 'assistant',
    content: to.echo === 'tags' && reply.reasoning ? `<think>${reply.reasoning}</think>\n\n${text}` : text,
    ...reasoningFields(reply, to),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back in the field that it came in. */
function reasoningFields({ reasoning, opaque: { field, details } }: FittedReply, to: Recipient): Fields {
  if (to.echo === 'never' || to.echo === 'tags') return {};
  if (details) return { reasoning_details: details };
  if (field === 'reasoning') return { reasoning };
  if (reasoning && field !== 'tags') return { reasoning_content: reasoning };
  return to.echo === 'always' ? { reasoning_content: to.provider.noReasoning ?? '' } : {};
}

class ChatDraft extends Draft {
  protected readonly calls: (ToolCall & { index: number | undefined })[] = [];

  private readonly details: Fields[] = [];
  private field: 'reasoning_content' | 'reasoning' | undefined;

  get opaque(): Opaque {
    const field = this.field ?? (this.reasoning ? 'tags' : undefined);
    return {
      ...(field && field !== 'reasoning_content' && { field }),
      ...(this.details.length > 0 && { details: this.details }),
    };
  }

  /** Gemini's signatures are not bound to the request, and it refuses a call without one. */
  get signed(): boolean {
    return this.details.some(({ signature, format }) =>
      format ? asText(format).startsWith('anthropic') : signature,
    );
  }

  add(chunk: Fields): void {
    const choice = asFields(asList(chunk.choices)[0]);
    const delta = asFields(choice.delta);

    const inParts = asList(delta.content).map((part) => joinText(asFields(part).thinking));
    const [usual, other] = [asText(delta.reasoning_content) + inParts.join(''), asText(delta.reasoning)];
    if (usual || other) this.field = usual ? 'reasoning_content' : 'reasoning';
    this.addReasoning(usual || other);
    for (const detail of asList(delta.reasoning_details)) this.addDetail(asFields(detail));

    this.addText(joinText(delta.content) + asText(delta.refusal));
    for (const fragment of asList(delta.tool_calls)) this.addToCall(asFields(fragment));
    this.finishReason = asText(choice.finish_reason) || this.finishReason;

    const usage = asFields(chunk.usage ?? choice.usage ?? asFields(chunk.x_groq).usage);
    this.usage = readChatUsage(usage) ?? this.usage;
    this.billed = asCount(usage.cost) ?? this.billed;
  }

  private addToCall(fragment: Fields): void {
    const [id, index] = [asText(fragment.id), asCount(fragment.index)];
    const { name: givenName, arguments: given } = asFields(fragment.function);
    const name = asText(givenName);
    const written = isFields(given) ? JSON.stringify(given) : asText(given);
    if (!id && !name && !written && !fragment.extra_content) return;

    let call = this.calls.findLast(
      (each) => (index === undefined || each.index === index) && (!id || !each.id || each.id === id),
    );
    // With no id to tell them apart, a name after a finished call starts the next one.
    const next = call && !id && name && (written || name !== call.name) && isWhole(call.arguments);
    if (!call || next) this.calls.push((call = { id, index, name, arguments: '' }));

    call.id ||= id;
    call.name ||= name;
    call.arguments += written;
    call.opaque ??= fragment.extra_content ?? undefined;
  }

  /** A block of reasoning comes in pieces with its signature last, and has to go back whole. */
  private addDetail(detail: Fields): void {
    const last = this.details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    const continues = last?.type === detail.type && last?.index === detail.index && !('data' in detail);
    if (!last || !continues || last.signature) this.details.push({ ...detail });
    else Object.assign(last, detail, { [field]: asText(last[field]) + asText(detail[field]) });
  }
}

export function readChatUsage(usage: Fields) {
  const details = asFields(usage.prompt_tokens_details);
  return readUsage({
    input: usage.prompt_tokens,
    cachedInput: usage.prompt_cache_hit_tokens ?? details.cached_tokens ?? usage.cached_tokens,
    cacheWrite: details.cache_write_tokens ?? details.cache_creation_input_tokens,
    output: usage.completion_tokens,
  });
}

/** A string, or the text in a list of parts. */
function joinText(content: unknown): string {
  return Array.isArray(content)
    ? content.map((part) => asText(asFields(part).text)).join('')
    : asText(content);
}

// Messages as an endpoint wants them. A message's form never depends on what follows it, so each request
// extends the last byte for byte, and the provider's cache holds.
import { createHash } from 'node:crypto';
import type { ChatCompletionMessageParam as WireMessage } from 'openai/resources/chat/completions';
import type { ModelRequest } from '../agent/model';
import type { Reply } from '../conversation/entries';
import { validToolName, type AssistantMessage, type Message } from '../conversation/message';
import { asFields, type Fields } from '../text/json';
import type { Dialect } from './dialect';
import type { Provider } from './providers';
import type { ChatRequest } from './transport';

export interface Recipient extends Dialect {
  origin: Reply['origin'];
  provider: Provider;
  images: boolean;
}

export const IMAGE_PLACEHOLDER = '[An image was attached here, but this model cannot see images.]';
/** Some providers refuse an assistant message with nothing in it. */
export const NO_REPLY = '(no reply)';
/** What every provider but Mistral takes. */
const USUAL_CALL_ID = /^[\w-]{1,40}$/;

export function toWire({ messages, tools }: ModelRequest, to: Recipient): ChatRequest {
  const callIds = new Map<string, string>();
  const wire: WireMessage[] = [];
  for (const message of messages) {
    const needsTurn = to.provider.alternates && message.role === 'user' && wire.at(-1)?.role === 'tool';
    if (needsTurn) wire.push({ role: 'assistant', content: NO_REPLY });
    wire.push(wireMessage(message, to, callIds));
  }

  return {
    model: to.origin.model,
    stream: true,
    ...to.fields,
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    messages: wire,
  };
}

/** `callIds` holds the ids that had to be changed. */
function wireMessage(message: Message, to: Recipient, callIds: Map<string, string>): WireMessage {
  switch (message.role) {
    case 'system':
      return { role: 'system', content: message.text };
    case 'user':
      return userMessage(message, to);
    case 'assistant':
      return assistantMessage(message, to, callIds);
    case 'tool':
      return {
        role: 'tool',
        tool_call_id: callIds.get(message.callId) ?? message.callId,
        content: message.text,
      };
  }
}

function userMessage({ text, images }: Extract<Message, { role: 'user' }>, to: Recipient): WireMessage {
  if (images.length === 0 || !to.images) {
    return { role: 'user', content: [text, ...images.map(() => IMAGE_PLACEHOLDER)].join('\n\n') };
  }
  const parts = images.map((url) => ({ type: 'image_url' as const, image_url: { url } }));
  return { role: 'user', content: text ? [{ type: 'text', text }, ...parts] : parts };
}

function assistantMessage(
  message: AssistantMessage,
  to: Recipient,
  callIds: Map<string, string>,
): WireMessage {
  const own = message.origin?.endpoint === to.origin.endpoint && message.origin.model === to.origin.model;
  const calls = message.calls.map((call, index) => {
    const fits = own || (to.provider.callId ?? USUAL_CALL_ID).test(call.id);
    const id = fits ? call.id : createHash('sha256').update(call.id).digest('hex').slice(0, 9);
    if (!fits) callIds.set(call.id, id);

    const signature = (own ? call.opaque : undefined) ?? (index === 0 ? to.provider.noSignature : undefined);
    return {
      id,
      type: 'function' as const,
      function: { name: validToolName(call.name), arguments: call.arguments },
      extra_content: signature,
    };
  });

  const text = message.text || (calls.length > 0 ? '' : NO_REPLY);
  const inTags = own && to.echo === 'tags' && message.reasoning;
  return {
    role: 'assistant',
    content: inTags ? `<think>${message.reasoning}</think>\n\n${text}` : text,
    ...reasoningFields(own ? message : { reasoning: '' }, to),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Reasoning goes back in the field that it came in. */
function reasoningFields({ reasoning, opaque }: Pick<Reply, 'reasoning' | 'opaque'>, to: Recipient): Fields {
  if (to.echo === 'never' || to.echo === 'tags') return {};
  const { field, details } = asFields(opaque);
  if (details) return { reasoning_details: details };
  if (field === 'reasoning') return { reasoning };
  if (reasoning && field !== 'tags') return { reasoning_content: reasoning };
  return to.echo === 'always' ? { reasoning_content: to.provider.noReasoning ?? '' } : {};
}

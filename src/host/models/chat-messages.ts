// Other extensions' messages, made into a request that a strict endpoint takes.
import {
  LanguageModelChatMessageRole,
  LanguageModelTextPart,
  LanguageModelToolCallPart,
  LanguageModelToolResultPart,
  type LanguageModelChatRequestMessage,
} from 'vscode';
import type { Reply } from '../../core/conversation/entries';
import type { AssistantMessage, Message } from '../../core/conversation/message';
import { asFields } from '../../core/text/json';
import { optionalApi } from './optional-api';

/** Finds the reply that made a call, for the reasoning and signatures that the API does not carry. */
export type Recall = (callId: string) => Reply | undefined;

export function fromChatMessages(
  given: readonly LanguageModelChatRequestMessage[],
  recall: Recall,
): Message[] {
  const results = given.flatMap(({ content }) =>
    content.filter((part) => part instanceof LanguageModelToolResultPart),
  );
  const usedIds = new Set<string>();
  const system: string[] = [];
  const messages: Message[] = [];

  for (const { role, content } of given) {
    const text = textOf(content);
    if (role === LanguageModelChatMessageRole.User) {
      const images = content.flatMap(imageOf);
      if (text || images.length > 0) messages.push({ role: 'user', text, images });
    } else if (LanguageModelChatMessageRole[role] === 'Assistant') {
      const assistant = toAssistant(content, recall);
      messages.push(assistant);
      for (const call of assistant.calls) {
        const position = results.findIndex(({ callId }) => callId === call.id);
        const [result] = position < 0 ? [] : results.splice(position, 1);
        while (usedIds.has(call.id)) call.id += '_';
        usedIds.add(call.id);
        messages.push({
          role: 'tool',
          callId: call.id,
          text: result ? textOf(result.content) : 'No result.',
        });
      }
    } else {
      // The system role is a proposed API, which Copilot's own agent uses.
      system.push(text);
    }
  }
  return system.length > 0 ? [{ role: 'system', text: system.join('\n\n') }, ...messages] : messages;
}

function toAssistant(content: readonly unknown[], recall: Recall): AssistantMessage {
  const parts = content.filter((part) => part instanceof LanguageModelToolCallPart);
  const reply = parts[0] && recall(parts[0].callId);
  const calls = parts.map(({ callId, name, input }) => ({
    id: callId,
    name,
    arguments: JSON.stringify(asFields(input)),
    opaque: reply?.calls.find(({ id }) => id === callId)?.opaque,
  }));
  const { reasoning = '', origin, opaque } = reply ?? {};
  return { role: 'assistant', text: textOf(content), calls, reasoning, origin, opaque };
}

function textOf(content: readonly unknown[]): string {
  const texts = content.map((part) => (part instanceof LanguageModelTextPart ? part.value : ''));
  return texts.join('').toWellFormed();
}

function imageOf(part: unknown): string[] {
  const { LanguageModelDataPart: DataPart } = optionalApi;
  if (!DataPart || !(part instanceof DataPart) || !part.mimeType.startsWith('image/')) return [];
  return [`data:${part.mimeType};base64,${Buffer.from(part.data).toString('base64')}`];
}

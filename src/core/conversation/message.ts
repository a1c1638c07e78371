import type { Reply } from './entries';

/**
 * A message of a request, in no provider's dialect. In a request the system message comes first, call ids
 * are unique, arguments are JSON objects, each call is answered at once, and all text is well-formed.
 */
export type Message =
  | { role: 'system'; text: string }
  | { role: 'user'; text: string; images: string[] }
  | AssistantMessage
  | { role: 'tool'; callId: string; text: string; images?: string[] };

export interface AssistantMessage extends Pick<Reply, 'text' | 'reasoning' | 'calls' | 'opaque'> {
  role: 'assistant';
  /** Absent when no model wrote the message. */
  origin?: Reply['origin'];
}

/** A model may have garbled a name, and providers check the names in the history too. */
export const validToolName = (name: string) => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';

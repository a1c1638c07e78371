// The requests that DeepSeek refuses with a 400, in its own words, and the strictest rules of other providers.

export interface WireCall {
  id: string;
  type: string;
  function: { name: string; arguments: string };
  [field: string]: unknown;
}

export interface WireMessage {
  role: string;
  content?: string | null | { type: string; text?: string; image_url?: { url: string } }[];
  reasoning_content?: string;
  tool_calls?: WireCall[];
  tool_call_id?: string;
  [field: string]: unknown;
}

export interface WireRequest {
  model: string;
  messages: WireMessage[];
  tools?: { type: string; function: { name: string; description?: string; parameters?: unknown } }[];
  stream?: boolean;
  thinking?: { type: string };
  max_tokens?: number;
  [field: string]: unknown;
}

const ROLES = ['system', 'user', 'assistant', 'tool'];
const MAX_OUTPUT_TOKENS = 393_216;
const UNANSWERED =
  "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. (insufficient tool messages following tool_calls message)";

/** A message's text, whether its content is a string or a list of parts. */
export function textOf({ content }: WireMessage): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
}

/** Why the request is refused; undefined when it is fine. */
export function findFault(request: WireRequest, takesImages: boolean): string | undefined {
  const { messages, tools, max_tokens: cap, tool_choice: choice } = request;
  if (typeof request.model !== 'string') return undeserializable('missing field `model`');
  if (!Array.isArray(messages) || messages.length === 0) return 'Empty input messages';
  if (request.stream_options && !request.stream)
    return 'stream_options should be set along with stream = true';
  if (cap !== undefined && !(cap >= 1 && cap <= MAX_OUTPUT_TOKENS)) {
    return `Invalid max_tokens value, the valid range of max_tokens is [1, ${MAX_OUTPUT_TOKENS}]`;
  }

  const names = tools?.map((tool) => tool.function.name) ?? [];
  if (tools?.length === 0) return "Invalid 'tools': empty array.";
  if (new Set(names).size < names.length) return 'Tool names must be unique.';
  if (!names.every((name) => /^[\w-]{1,128}$/.test(name))) return "Invalid 'tools[].function.name'.";

  const effort = request.reasoning_effort ?? request.reasoning?.effort;
  const thinking = request.thinking?.type !== 'disabled' && effort !== 'none';
  if (thinking && choice !== undefined && choice !== 'auto' && choice !== 'none') {
    return 'Thinking mode does not support this tool_choice';
  }
  const lacksEcho = (each: WireMessage) =>
    each.role === 'assistant' && typeof each.reasoning_content !== 'string';
  if (thinking && tools && messages.some(lacksEcho)) {
    return 'The `reasoning_content` in the thinking mode must be passed back to the API.';
  }

  for (const [index, message] of messages.entries()) {
    const fault = findMessageFault(message, `messages[${index}]`, takesImages);
    if (fault) return fault;
  }
  return findOrderFault(messages);
}

function findMessageFault(message: WireMessage, where: string, takesImages: boolean) {
  const { role, content, tool_calls: calls } = message;
  if (!ROLES.includes(role)) return undeserializable(`${where}.role: unknown variant \`${role}\``);

  const types = takesImages ? ['text', 'image_url'] : ['text'];
  const stranger = Array.isArray(content) && content.find((part) => !types.includes(part.type));
  if (stranger) return undeserializable(`${where}: unknown variant \`${stranger.type}\`, expected \`text\``);

  if (calls?.length === 0) return `Invalid '${where}.tool_calls': empty array.`;
  if (content == null && !calls) return 'Invalid assistant message: content or tool_calls must be set';
  if (calls?.some((call) => !isJsonObject(call.function.arguments))) return 'invalid tool call arguments';
  return undefined;
}

function findOrderFault(messages: WireMessage[]) {
  const used = new Set<string>();
  const waiting = new Set<string | undefined>();
  for (const [index, message] of messages.entries()) {
    if (message.role === 'tool') {
      if (waiting.delete(message.tool_call_id)) continue;
      return "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'";
    }
    if (waiting.size > 0) return UNANSWERED;
    for (const { id } of message.tool_calls ?? []) {
      if (used.has(id)) return `Duplicate value for 'tool_call_id' of ${id} in message[${index}]`;
      used.add(id);
      waiting.add(id);
    }
  }
  return waiting.size > 0 ? UNANSWERED : undefined;
}

/** Parses a body as DeepSeek does, which refuses half of a surrogate pair. */
export function parseRequest(body: string): WireRequest {
  if (!/\\ud[89a-f]/i.test(body)) return JSON.parse(body);
  return JSON.parse(body, (_key, value) => {
    if (typeof value !== 'string' || value.isWellFormed()) return value;
    throw new Error('lone leading surrogate in hex escape');
  });
}

function undeserializable(detail: string) {
  return `Failed to deserialize the JSON body into the target type: ${detail}`;
}

function isJsonObject(text: string) {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
}

import * as vscode from 'vscode';
import {
  l10n,
  LanguageModelChatMessage,
  LanguageModelTextPart,
  LanguageModelToolCallPart,
  LanguageModelToolResultPart,
  type CancellationToken,
  type LanguageModelChat,
  type LanguageModelChatSelector,
} from 'vscode';
import {
  ModelError,
  type Model,
  type ModelEvent,
  type ModelRequest,
  type ModelTraits,
} from '../../core/agent/model';
import type { Reply } from '../../core/conversation/entries';
import { obtainReply } from '../../core/model/attempts';
import { classify, Failure } from '../../core/model/failure';
import {
  fit,
  parseDataUrl,
  replay,
  type FittedMessage,
  type FittedReply,
  type Part,
} from '../../core/model/wire';
import { readChatUsage } from '../../core/model/wires/chat';
import { clip } from '../../core/text/clip';
import { asFields, asText, parseJson, type Fields } from '../../core/text/json';

/** Under this name Bread offers its own endpoint to VS Code. */
export const VENDOR = 'bread';

interface ThinkingPart extends LanguageModelTextPart {
  id?: string;
  metadata?: Fields;
}

/** Parts of the API that forks lack, or that came after the oldest VS Code that Bread supports. */
export const optionalApi: {
  lm?: Partial<typeof vscode.lm>;
  LanguageModelThinkingPart?: new (value: string, id?: string, metadata?: Fields) => ThinkingPart;
  LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => { data: Uint8Array; mimeType: string };
} = vscode;

const API = 'vscode';
/** Enough of the user's words for a router to tell what kind of task it is. */
const MAX_ROUTING_CHARACTERS = 200;

/** The models that have refused a request which ended in a tool's result, and taken it with words after it. */
const routers = new Set<string>();

/** The models that other extensions offer. */
export async function listEditorModels(selector?: LanguageModelChatSelector): Promise<LanguageModelChat[]> {
  try {
    return (await vscode.lm.selectChatModels(selector)).filter(({ vendor }) => vendor !== VENDOR);
  } catch {
    // In a fork of VS Code the function may be missing or may throw.
    return [];
  }
}

/** One of VS Code's models, such as Copilot's. The API does not tell why a reply ended. */
export class EditorModel implements Model {
  readonly origin: Reply['origin'];

  constructor(private readonly model: LanguageModelChat) {
    this.origin = { endpoint: `vscode:${model.vendor}`, model: model.id };
  }

  traits(): ModelTraits {
    const { supportsImageToText } = asFields(asFields(this.model).capabilities);
    const images = optionalApi.LanguageModelDataPart !== undefined && supportsImageToText === true;
    return { contextWindow: this.model.maxInputTokens || undefined, images };
  }

  async reply(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    signal: AbortSignal,
  ): Promise<Reply> {
    const cancellation = new vscode.CancellationTokenSource();
    const cancel = () => cancellation.cancel();
    signal.addEventListener('abort', cancel);
    try {
      return await obtainReply((...args) => this.ask(...args, cancellation.token), request, onEvent, signal);
    } finally {
      signal.removeEventListener('abort', cancel);
      cancellation.dispose();
    }
  }

  /** Copilot's Auto picks a model by the words of the last message, and refuses one that has none. */
  private async ask(
    request: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    token: CancellationToken,
  ): Promise<Reply> {
    const name = JSON.stringify(this.origin);
    if (this.model.id === 'auto' || routers.has(name)) return this.send(request, true, onEvent, token);

    try {
      return await this.send(request, false, onEvent, token);
    } catch (error) {
      const refused = error instanceof Failure && error.kind === 'request' && !token.isCancellationRequested;
      if (!refused || request.messages.at(-1)?.role !== 'tool') throw error;

      onEvent({ type: 'retry', kind: error.kind, reason: error.message, attempt: 1, waitMs: 0 });
      const reply = await this.send(request, true, onEvent, token);
      routers.add(name);
      return reply;
    }
  }

  private async send(
    request: ModelRequest,
    routes: boolean,
    onEvent: (event: ModelEvent) => void,
    token: CancellationToken,
  ): Promise<Reply> {
    const { origin, model } = this;
    const { messages, tools, prefix } = fit(request, {
      origin,
      api: API,
      images: this.traits().images === true,
    });
    const options = {
      justification: l10n.t('Bread Agent sends your messages, and the files that it reads, to this model.'),
      tools: tools.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters })),
    };

    const parts: Part[] = [];
    // Claude's signatures cover the request. Gemini's do not, and it refuses a call without one.
    const opaque = { api: API, parts, ...(/claude/i.test(model.family + model.id) && { prefix: prefix() }) };
    const reply: Reply = { text: '', reasoning: '', calls: [], finish: 'complete', origin, opaque };
    try {
      const response = await model.sendRequest(toChatMessages(messages, routes), options, token);
      for await (const part of response.stream) {
        if (token.isCancellationRequested) break;
        readPart(part, reply, parts, onEvent);
      }
    } catch (error) {
      throw explain(error, model.name);
    }

    if (reply.text.trim() || reply.calls.length > 0) return reply;
    throw new ModelError(
      'stream',
      l10n.t('{0} sent an empty reply. Retry, or choose another model.', model.name),
    );
  }
}

/** Adds a part of a response to the reply, and its place to `parts`. */
function readPart(part: unknown, reply: Reply, parts: Part[], onEvent: (event: ModelEvent) => void): void {
  const { LanguageModelThinkingPart: Thinking, LanguageModelDataPart: Data } = optionalApi;

  if (part instanceof LanguageModelToolCallPart) {
    reply.calls.push({ id: part.callId, name: part.name, arguments: JSON.stringify(asFields(part.input)) });
    parts.push({ kind: 'call', fields: {} });
  } else if (Thinking && part instanceof Thinking) {
    const text = [part.value].flat().join('');
    reply.reasoning += text;
    keepThinking(text, part, parts);
    if (text) onEvent({ type: 'reasoning', text });
  } else if (part instanceof LanguageModelTextPart) {
    reply.text += part.value;
    // Copilot reads only the first text of a message, so it goes back as one.
    if (!parts.some(({ kind }) => kind === 'text')) parts.push({ kind: 'text', fields: {} });
    if (part.value) onEvent({ type: 'text', text: part.value });
  } else if (Data && part instanceof Data && part.mimeType === 'usage') {
    reply.usage = readChatUsage(asFields(parseJson(Buffer.from(part.data).toString())));
  }
}

/** A thought comes in pieces, with its signature in the metadata of the last, and has to go back whole. */
function keepThinking(value: string, { id, metadata }: ThinkingPart, parts: Part[]): void {
  if (metadata?.vscode_reasoning_done) return;
  const last = parts.at(-1);
  const open = last?.kind === 'reasoning' ? last.fields : undefined;

  if (open && (id && open.id ? id === open.id : !open.metadata)) {
    open.value = asText(open.value) + value;
    if (id) open.id = id;
    if (metadata) open.metadata = { ...asFields(open.metadata), ...metadata };
  } else {
    parts.push({ kind: 'reasoning', fields: { value, id, metadata } });
  }
}

/** With `routes`, each message that a request may end in has words. */
function toChatMessages(messages: FittedMessage[], routes: boolean): LanguageModelChatMessage[] {
  let task = '';
  return messages.map((message, index) => {
    if (message.role === 'assistant') return LanguageModelChatMessage.Assistant(toReplyParts(message));
    // The stable API has no system role.
    if (message.role === 'system') return LanguageModelChatMessage.User(message.text);

    const images = (message.images ?? []).flatMap(toImagePart);
    if (message.role === 'user') {
      task = clip(message.text.split('\n\n').at(-1) ?? '', MAX_ROUTING_CHARACTERS);
      return LanguageModelChatMessage.User([
        new LanguageModelTextPart(message.text || 'See the image.'),
        ...images,
      ]);
    }

    const content = [new LanguageModelTextPart(message.text), ...images];
    const needsWords = routes && messages[index + 1]?.role !== 'tool';
    return LanguageModelChatMessage.User([
      new LanguageModelToolResultPart(message.callId, content),
      ...(needsWords ? [new LanguageModelTextPart(`Go on with my request: ${task}`)] : []),
    ]);
  });
}

function toReplyParts(reply: FittedReply): (LanguageModelTextPart | LanguageModelToolCallPart)[] {
  const { LanguageModelThinkingPart: Thinking } = optionalApi;
  return replay(reply).flatMap((part): (LanguageModelTextPart | LanguageModelToolCallPart)[] => {
    if (part.kind === 'text') return [new LanguageModelTextPart(part.text)];
    if (part.kind === 'call') {
      const { id, name, arguments: written } = part.call;
      return [new LanguageModelToolCallPart(id, name, asFields(parseJson(written)))];
    }
    const { value = '', id, metadata } = part.fields as Partial<ThinkingPart>;
    return Thinking ? [new Thinking(value, id, metadata)] : [];
  });
}

function toImagePart(dataUrl: string): LanguageModelTextPart[] {
  const { LanguageModelDataPart: Data } = optionalApi;
  const { mimeType, base64 } = parseDataUrl(dataUrl);
  // The typings of the oldest supported VS Code do not have this part.
  return Data ? [new Data(Buffer.from(base64, 'base64'), mimeType) as unknown as LanguageModelTextPart] : [];
}

function explain(error: unknown, name: string): ModelError {
  const { code, name: errorName, message } = asFields(error);
  const said = asText(message) || String(error);
  const clues = `${asText(errorName)} ${said}`;

  if (code === 'NoPermissions') {
    return new ModelError(
      'model',
      l10n.t(
        'Bread Agent was not allowed to use {0}. Retry and choose Allow, or choose another model.',
        name,
      ),
    );
  }
  if (code === 'NotFound') {
    return new ModelError(
      'model',
      l10n.t('VS Code no longer offers {0}. Sign in to its provider, or choose another model.', name),
    );
  }
  if (code === 'Blocked' || /quota/i.test(clues)) {
    return new ModelError(
      'balance',
      l10n.t(
        'The quota for {0} is spent, or its provider has blocked the request. Wait, or choose another model. ({1})',
        name,
        said,
      ),
    );
  }

  const kind = classify(/rate.?limit/i.test(clues) ? 429 : 400, clues);
  const advice = l10n.t('{0} could not answer. Retry, or choose another model. ({1})', name, said);
  // A key that is refused here is the other extension's, which Set API Key would not change.
  return new Failure(kind === 'key' ? 'model' : kind, advice, { passing: kind === 'rate-limit' });
}

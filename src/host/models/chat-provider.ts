// Offers the user's endpoint to VS Code. Without a provider, Chat never calls a participant when signed out.
import {
  CancellationError,
  Disposable,
  EventEmitter,
  l10n,
  LanguageModelChatToolMode,
  LanguageModelTextPart,
  LanguageModelToolCallPart,
  type CancellationToken,
  type LanguageModelChatInformation,
  type LanguageModelChatProvider,
  type LanguageModelChatRequestMessage,
  type LanguageModelResponsePart,
  type Progress,
  type ProvideLanguageModelChatResponseOptions,
} from 'vscode';
import type { ModelEvent, ModelRequest } from '../../core/agent/model';
import type { Reply } from '../../core/conversation/entries';
import { estimateTokens } from '../../core/conversation/tokens';
import { asFields, asList, isFields, parseJson } from '../../core/text/json';
import { fromChatMessages } from './chat-messages';
import { VENDOR } from './editor-model';
import type { Models } from './models';
import { optionalApi } from './optional-api';

/** For `modelSelector`. The id stays the same when the model changes, so Chat keeps it selected. */
export const BREAD_MODEL = { vendor: VENDOR, id: 'endpoint' };

/** VS Code needs a number, and callers trim their prompts to it. Most current models have this much. */
const ASSUMED_WINDOW = 128_000;
const MAX_OUTPUT_TOKENS = 32_000;
/** Longer than any tool loop. A call that is forgotten goes back with empty reasoning. */
const REMEMBERED_CALLS = 500;

export function registerChatProvider(models: Models): Disposable {
  const changed = new EventEmitter<void>();
  const provider = new ChatProvider(models, changed.event);
  const registration = optionalApi.lm?.registerLanguageModelChatProvider?.(VENDOR, provider);
  // VS Code lists a provider's models only once it has been told of a change.
  changed.fire();
  return Disposable.from(
    changed,
    models.onDidChange(() => changed.fire()),
    ...(registration ? [registration] : []),
  );
}

export class ChatProvider implements LanguageModelChatProvider {
  private readonly repliesByCall = new Map<string, Reply>();

  constructor(
    private readonly models: Models,
    readonly onDidChangeLanguageModelChatInformation: EventEmitter<void>['event'],
  ) {}

  /** The model is listed even with no key, so that `@bread` is called and can say what is missing. */
  async provideLanguageModelChatInformation(): Promise<LanguageModelChatInformation[]> {
    const { label, traits, providers } = await this.models.endpointStatus();
    const window = traits.contextWindow ?? ASSUMED_WINDOW;
    const maxOutputTokens = Math.min(MAX_OUTPUT_TOKENS, Math.floor(window / 4));
    const information = {
      id: BREAD_MODEL.id,
      name: label || 'Bread Agent',
      family: label,
      version: '1',
      detail: providers ? l10n.t('Needs set-up') : 'Bread Agent',
      maxInputTokens: window - maxOutputTokens,
      maxOutputTokens,
      capabilities: { toolCalling: true, imageInput: traits.images === true },
      // Chat's picker needs this, though the stable typings lack it.
      isUserSelectable: true,
    };
    return [information];
  }

  async provideLanguageModelChatResponse(
    _model: LanguageModelChatInformation,
    messages: readonly LanguageModelChatRequestMessage[],
    options: ProvideLanguageModelChatResponseOptions,
    progress: Progress<LanguageModelResponsePart>,
    token: CancellationToken,
  ): Promise<void> {
    const model = await this.models.endpoint();
    const stop = new AbortController();
    const cancel = () => stop.abort(new CancellationError());
    // VS Code passes a cancellation on only from 1.127. Before that the request runs to its end.
    const subscription = token.onCancellationRequested(cancel);
    if (token.isCancellationRequested) cancel();

    let spoken = false;
    const onEvent = (event: ModelEvent) => {
      const { LanguageModelThinkingPart: ThinkingPart } = optionalApi;
      spoken ||= event.type === 'text';
      if (event.type === 'text') progress.report(new LanguageModelTextPart(event.text));
      if (event.type === 'reasoning' && ThinkingPart) progress.report(new ThinkingPart(event.text));
      // Text that was reported cannot be taken back, and a retry would say it twice.
      if (event.type === 'retry' && spoken) stop.abort(new Error(event.reason));
    };

    try {
      this.reportCalls(await model.reply(this.toRequest(messages, options), onEvent, stop.signal), progress);
    } finally {
      subscription.dispose();
    }
  }

  provideTokenCount(
    _model: LanguageModelChatInformation,
    text: string | LanguageModelChatRequestMessage,
  ): Promise<number> {
    return Promise.resolve(typeof text === 'string' ? estimateTokens(text) : countParts(text.content));
  }

  private toRequest(
    given: readonly LanguageModelChatRequestMessage[],
    options: ProvideLanguageModelChatResponseOptions,
  ): ModelRequest {
    const messages = fromChatMessages(given, (callId) => this.repliesByCall.get(callId));
    const tools = (options.tools ?? []).map(({ name, description, inputSchema }) => ({
      name,
      description,
      parameters: { type: 'object', properties: {}, ...inputSchema },
    }));
    // Thinking models refuse `tool_choice: "required"`, so it is asked for in words.
    if (options.toolMode === LanguageModelChatToolMode.Required) {
      messages.push({ role: 'user', text: 'Answer by calling one of the tools.', images: [] });
    }
    return { messages, tools };
  }

  private reportCalls(reply: Reply, progress: Progress<LanguageModelResponsePart>): void {
    const calls = reply.calls.map(({ id, name, arguments: written, cut }) => {
      const input = parseJson(written);
      if (!cut && isFields(input)) return new LanguageModelToolCallPart(id, name, input);
      throw new Error(
        l10n.t('The model’s call of {0} was cut off or malformed, so it was not passed on. Retry.', name),
      );
    });

    for (const call of calls) {
      this.repliesByCall.set(call.callId, reply);
      progress.report(call);
    }
    for (const id of [...this.repliesByCall.keys()].slice(0, -REMEMBERED_CALLS))
      this.repliesByCall.delete(id);
  }
}

function countParts(parts: readonly unknown[]): number {
  const counts = parts.map(asFields).map(({ value, input, content }) => {
    if (content) return countParts(asList(content));
    return estimateTokens(typeof value === 'string' ? value : JSON.stringify(input ?? value ?? ''));
  });
  return counts.reduce((sum, count) => sum + count, 0);
}

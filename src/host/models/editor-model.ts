import {
  CancellationTokenSource,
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
import type { Message } from '../../core/conversation/message';
import { classify, Failure } from '../../core/model/failure';
import { withRetries } from '../../core/model/retry';
import { IMAGE_PLACEHOLDER, NO_REPLY } from '../../core/model/wire';
import { asFields, asText, parseJson } from '../../core/text/json';
import { optionalApi, reasoningOf } from './optional-api';

/** Under this name Bread offers its own endpoint to VS Code. */
export const VENDOR = 'bread';

/** The models that other extensions offer. */
export async function listEditorModels(selector?: LanguageModelChatSelector): Promise<LanguageModelChat[]> {
  const models = (await optionalApi.lm?.selectChatModels?.(selector)) ?? [];
  return models.filter(({ vendor }) => vendor !== VENDOR);
}

/** One of VS Code's models, such as Copilot's. The API tells neither token counts nor why a reply ended. */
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
    const cancellation = new CancellationTokenSource();
    const cancel = () => cancellation.cancel();
    signal.addEventListener('abort', cancel);
    try {
      return await withRetries(() => this.ask(request, onEvent, cancellation.token), onEvent, signal);
    } finally {
      signal.removeEventListener('abort', cancel);
      cancellation.dispose();
    }
  }

  private async ask(
    { messages, tools }: ModelRequest,
    onEvent: (event: ModelEvent) => void,
    token: CancellationToken,
  ): Promise<Reply> {
    const reply: Reply = { text: '', reasoning: '', calls: [], finish: 'complete', origin: this.origin };
    const { images = false } = this.traits();
    const sent = messages.map((message) => toChatMessage(message, images));
    const options = {
      justification: l10n.t('Bread Agent sends your messages, and the files that it reads, to this model.'),
      tools: tools.map(({ name, description, parameters }) => ({
        name,
        description,
        inputSchema: parameters,
      })),
    };

    try {
      const response = await this.model.sendRequest(sent, options, token);
      for await (const part of response.stream) {
        if (token.isCancellationRequested) break;
        if (part instanceof LanguageModelToolCallPart) {
          reply.calls.push({
            id: part.callId,
            name: part.name,
            arguments: JSON.stringify(asFields(part.input)),
          });
        }
        const type = part instanceof LanguageModelTextPart ? 'text' : 'reasoning';
        const text = part instanceof LanguageModelTextPart ? part.value : reasoningOf(part);
        reply[type] += text;
        if (text) onEvent({ type, text });
      }
    } catch (error) {
      throw explain(error, this.model.name);
    }

    if (reply.text.trim() || reply.calls.length > 0) return reply;
    throw new ModelError(
      'stream',
      l10n.t('{0} sent an empty reply. Retry, or choose another model.', this.model.name),
    );
  }
}

function toChatMessage(message: Message, takesImages: boolean): LanguageModelChatMessage {
  switch (message.role) {
    // The stable API has no system role.
    case 'system':
      return LanguageModelChatMessage.User(message.text);
    case 'user': {
      const text = message.text ? [new LanguageModelTextPart(message.text)] : [];
      return LanguageModelChatMessage.User([
        ...text,
        ...message.images.map((url) => toImagePart(url, takesImages)),
      ]);
    }
    case 'assistant': {
      const calls = message.calls.map(
        (call) => new LanguageModelToolCallPart(call.id, call.name, asFields(parseJson(call.arguments))),
      );
      const text =
        message.text || calls.length === 0 ? [new LanguageModelTextPart(message.text || NO_REPLY)] : [];
      return LanguageModelChatMessage.Assistant([...text, ...calls]);
    }
    case 'tool':
      return LanguageModelChatMessage.User([
        new LanguageModelToolResultPart(message.callId, [new LanguageModelTextPart(message.text)]),
      ]);
  }
}

function toImagePart(dataUrl: string, takesImages: boolean): LanguageModelTextPart {
  const { LanguageModelDataPart: DataPart } = optionalApi;
  const [head, mimeType] = /^data:([^;,]+);base64,/.exec(dataUrl) ?? [];
  if (!takesImages || !DataPart || !head || !mimeType) return new LanguageModelTextPart(IMAGE_PLACEHOLDER);
  // The typings of the oldest supported VS Code do not have this part.
  return new DataPart(
    Buffer.from(dataUrl.slice(head.length), 'base64'),
    mimeType,
  ) as unknown as LanguageModelTextPart;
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

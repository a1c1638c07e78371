import {
  Disposable,
  EventEmitter,
  l10n,
  workspace,
  type ExtensionContext,
  type LanguageModelChat,
} from 'vscode';
import { ModelError, type Model, type ModelTraits } from '../../core/agent/model';
import { parseAddress } from '../../core/model/address';
import type { Lessons } from '../../core/model/dialect';
import { EndpointModel } from '../../core/model/endpoint-model';
import { LISTED_PROVIDERS, type Thinking } from '../../core/model/providers';
import { EditorModel, listEditorModels, optionalApi, VENDOR } from './editor-model';
import { affectsModel, Keys, readModelSettings, type ModelSettings } from './model-settings';

export interface ModelStatus {
  label: string;
  /** The level that is sent. Present only where there is a choice, or was one until the endpoint refused it. */
  thinking?: string;
  /** Present only while set-up is needed. */
  providers?: { id: string; name: string }[];
  traits: ModelTraits;
  warning?: string;
}

/** The one of VS Code's models that the panel uses in place of the endpoint. */
interface EditorChoice extends Pick<LanguageModelChat, 'vendor' | 'id' | 'name' | 'maxInputTokens'> {
  /** The endpoint settings when it was chosen. Editing them is choosing the endpoint again. */
  over: string;
}

/** By endpoint, wire and model. */
type StoredLessons = Partial<Record<string, { time: number; lessons: Lessons }>>;

const EDITOR_CHOICE = 'editorModel';
const LESSONS = 'lessons';
/** Endpoints gain features, and learning a refusal again costs one request. */
const LESSON_LIFETIME_MS = 7 * 24 * 3_600_000;

/** Which model answers, by the settings, the keys and the user's choice. */
export class Models implements Disposable {
  readonly keys: Keys;
  /** The last request from Chat was for Bread's own entry in its picker. */
  servesChat = false;

  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly subscriptions: Disposable;
  /** Kept while nothing changes, with what it has learnt about its endpoint. */
  private cached: { signature: string; model: EndpointModel } | undefined;

  constructor(private readonly context: Pick<ExtensionContext, 'secrets' | 'globalState'>) {
    this.keys = new Keys(context.secrets);
    this.subscriptions = Disposable.from(
      this.changed,
      context.secrets.onDidChange(() => this.changed.fire()),
      workspace.onDidChangeConfiguration((event) => {
        if (affectsModel(event)) this.changed.fire();
      }),
    );
  }

  /** The panel's model. Rejects with a ModelError that says what is missing. */
  async current(): Promise<Model> {
    const choice = this.editorChoice();
    if (!choice) return this.endpoint();

    const [model] = await listEditorModels({ vendor: choice.vendor, id: choice.id });
    if (model) return new EditorModel(model);
    throw new ModelError(
      'model',
      l10n.t('VS Code no longer offers {0}. Sign in to its provider, or choose another model.', choice.name),
    );
  }

  /** Bread's own entry in Chat's picker is called directly, so that its reasoning is not lost on the way. */
  async forChat(model: LanguageModelChat): Promise<Model> {
    const own = model.vendor === VENDOR;
    if (own !== this.servesChat) {
      this.servesChat = own;
      this.changed.fire();
    }
    return own ? this.endpoint() : new EditorModel(model);
  }

  /** The endpoint in the settings, whatever the panel uses. */
  async endpoint(): Promise<EndpointModel> {
    const settings = readModelSettings();
    const address = parseAddress(settings.baseUrl);
    const apiKey = await this.keys.require(address);
    if (!settings.model)
      throw new ModelError(
        'model',
        l10n.t('No model is set for {0}. Choose one from its list.', address.url),
      );

    const signature = JSON.stringify([settings, apiKey]);
    if (this.cached?.signature !== signature) {
      const model = this.connect(settings, apiKey);
      this.cached = { signature, model };
      void model.learn();
    }
    return this.cached.model;
  }

  /** A model with these settings, which knows and adds to what its endpoint has refused before. */
  connect(settings: ModelSettings, apiKey: string | undefined): EndpointModel {
    const address = parseAddress(settings.baseUrl);
    const name = `${address.url} ${settings.api} ${settings.model}`;
    const onLearn = () => {
      if (model.dialect.lessons !== lessons) {
        ({ lessons } = model.dialect);
        void this.context.globalState.update(LESSONS, {
          ...this.lessons(),
          [name]: { time: Date.now(), lessons },
        });
      }
      this.changed.fire();
    };

    let lessons = this.lessons()[name]?.lessons ?? {};
    const model = new EndpointModel({ ...settings, apiKey, lessons, onLearn }, address);
    return model;
  }

  /** It never rejects, and never waits for the network. */
  async status(): Promise<ModelStatus> {
    const choice = this.editorChoice();
    if (!choice) return this.endpointStatus();
    return {
      label: choice.name,
      traits: { contextWindow: choice.maxInputTokens || undefined, images: undefined },
    };
  }

  async endpointStatus(): Promise<ModelStatus> {
    const { model: label, thinking, contextWindow } = readModelSettings();
    try {
      const model = await this.endpoint();
      const { level, levels } = model.dialect;
      return {
        label,
        thinking: levels.length > 1 || level !== thinking ? thinkingLabel(level) : undefined,
        traits: model.traits(),
        warning: model.warning(),
      };
    } catch (error) {
      // The first-run view is what says that a key is missing.
      const explained = error instanceof ModelError && error.kind === 'key';
      return {
        label,
        providers: providerChoices(),
        traits: { contextWindow, images: undefined },
        warning: explained ? undefined : (error as Error).message,
      };
    }
  }

  /** Makes the panel use one of VS Code's models, or the endpoint again. */
  async choose(model: LanguageModelChat | undefined): Promise<void> {
    const choice: EditorChoice | undefined = model && {
      vendor: model.vendor,
      id: model.id,
      name: model.name,
      maxInputTokens: model.maxInputTokens,
      over: endpointSettings(),
    };
    await this.context.globalState.update(EDITOR_CHOICE, choice);
    this.changed.fire();
  }

  editorChoice(): EditorChoice | undefined {
    const choice = this.context.globalState.get<EditorChoice>(EDITOR_CHOICE);
    return choice?.over === endpointSettings() ? choice : undefined;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private lessons(): StoredLessons {
    const stored = Object.entries(this.context.globalState.get<StoredLessons>(LESSONS) ?? {});
    return Object.fromEntries(
      stored.filter(([, each]) => each && Date.now() - each.time < LESSON_LIFETIME_MS),
    );
  }
}

function endpointSettings(): string {
  const { baseUrl, model } = readModelSettings();
  return `${baseUrl} ${model}`;
}

export const EDITOR_MODELS = 'vscode';

export function providerChoices(): { id: string; name: string }[] {
  const editor = { id: EDITOR_MODELS, name: l10n.t('VS Code’s models') };
  return [
    ...LISTED_PROVIDERS.map(({ id, name }) => ({ id, name })),
    ...(optionalApi.lm?.selectChatModels ? [editor] : []),
    { id: 'custom', name: l10n.t('Custom URL') },
  ];
}

export function thinkingLabel(level: Thinking): string {
  switch (level) {
    case 'default':
      return l10n.t('Default');
    case 'off':
      return l10n.t('Off');
    case 'low':
      return l10n.t('Low');
    case 'high':
      return l10n.t('High');
    case 'max':
      return l10n.t('Max');
  }
}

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
import { EndpointModel } from '../../core/model/endpoint-model';
import { thinkingControl } from '../../core/model/providers';
import { providerChoices, thinkingLabel } from './choices';
import { EditorModel, listEditorModels, VENDOR } from './editor-model';
import { Keys } from './keys';
import { affectsModel, readModelSettings } from './model-settings';

export interface ModelStatus {
  label: string;
  /** Present only where the provider has a control. */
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

const EDITOR_CHOICE = 'editorModel';

/** Which model answers, by the settings, the keys and the user's choice. */
export class Models implements Disposable {
  readonly keys: Keys;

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
    return model.vendor === VENDOR ? this.endpoint() : new EditorModel(model);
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
      const model = new EndpointModel({ ...settings, apiKey, onLearn: () => this.changed.fire() });
      this.cached = { signature, model };
      void model.learn();
    }
    return this.cached.model;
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
    const { baseUrl, model: label, thinking, contextWindow } = readModelSettings();
    try {
      const model = await this.endpoint();
      const control = thinkingControl(parseAddress(baseUrl).provider, label);
      return {
        label,
        thinking: control && thinkingLabel(control[thinking] ? thinking : 'default'),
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
}

function endpointSettings(): string {
  const { baseUrl, model } = readModelSettings();
  return `${baseUrl} ${model}`;
}

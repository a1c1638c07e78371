// The single questions that the model commands are made of. Each gives undefined when the user backs out.
import {
  env,
  l10n,
  ProgressLocation,
  QuickPickItemKind,
  ThemeIcon,
  Uri,
  window,
  type LanguageModelChat,
  type QuickPickItem,
} from 'vscode';
import { unlessAborted } from '../../core/agent/abort';
import { parseAddress, parseKey, type Address } from '../../core/model/address';
import { listModels, type ListedModel } from '../../core/model/catalog';

import { Transport } from '../../core/model/transport';

/** Notifications and input boxes turn `[text](command:…)` into a link, and an endpoint's words are not ours. */
export const withoutLinks = (text: string) => text.replaceAll('](', '] (');

export async function askUrl(value: string): Promise<string | undefined> {
  const url = await window.showInputBox({
    title: l10n.t('Base URL'),
    prompt: l10n.t('The address of an OpenAI-compatible endpoint.'),
    placeHolder: 'https://example.com/v1',
    value,
    ignoreFocusOut: true,
    validateInput: (text) => faultOf(() => parseAddress(text)),
  });
  return url?.trim();
}

/** Gives an empty key only when there is an `ifEmpty` to say what that means. */
export function askKey(
  address: Address,
  texts: { ifEmpty?: string; fault?: string },
): Promise<string | undefined> {
  const { keyPage } = address.provider;
  const box = window.createInputBox();
  box.title = l10n.t('API key for {0}', address.origin);
  box.prompt = l10n.t('It is kept in the editor’s secret storage, and sent only to this address.');
  box.placeholder = texts.ifEmpty ?? l10n.t('Paste the key');
  box.validationMessage = texts.fault && withoutLinks(texts.fault);
  box.password = box.ignoreFocusOut = true;
  if (keyPage) {
    box.buttons = [{ iconPath: new ThemeIcon('link-external'), tooltip: l10n.t('Get a key') }];
    box.onDidTriggerButton(() => env.openExternal(Uri.parse(keyPage)));
  }

  const validate = () => (box.validationMessage = faultOf(() => parseKey(box.value)));
  return new Promise<string | undefined>((resolve) => {
    box.onDidChangeValue(validate);
    box.onDidHide(() => resolve(undefined));
    box.onDidAccept(() => {
      if (!validate() && (parseKey(box.value) || texts.ifEmpty)) resolve(parseKey(box.value));
    });
    box.show();
  }).finally(() => box.dispose());
}

/** Runs `work` under a notification with Cancel. */
export async function withCancel<T>(
  title: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const options = { location: ProgressLocation.Notification, title: withoutLinks(title), cancellable: true };
  return window.withProgress(options, async (_progress, token) => {
    const stop = new AbortController();
    token.onCancellationRequested(() => stop.abort());
    return unlessAborted(work(stop.signal), stop.signal).catch((error: unknown) => {
      if (!stop.signal.aborted) throw error;
      return undefined;
    });
  });
}

/** The endpoint's models, or why it did not list them. */
export function fetchModels(
  address: Address,
  key: string | undefined,
): Promise<ListedModel[] | Error | undefined> {
  return withCancel(l10n.t('Connecting to {0}…', address.url), (signal) =>
    listModels(new Transport(address, key), signal).catch((error: unknown) => error as Error),
  );
}

interface ModelItem extends QuickPickItem {
  model?: string | LanguageModelChat;
}

/** A name at the endpoint, or one of VS Code's models. With no `listed`, only the latter are offered. */
export async function askModel(offer: {
  listed?: ListedModel[] | Error;
  editorModels?: LanguageModelChat[];
  current?: string;
}): Promise<string | LanguageModelChat | undefined> {
  const { listed, editorModels = [], current } = offer;
  const describe = (tokens?: number) =>
    tokens ? l10n.t('{0} tokens', tokens.toLocaleString(env.language)) : undefined;
  const items: ModelItem[] = (Array.isArray(listed) ? listed : [])
    .map(({ id, contextWindow }) => ({ label: id, description: describe(contextWindow), model: id }))
    .sort((a, b) => Number(b.model === current) - Number(a.model === current));
  if (listed) {
    const empty = items.length === 0 ? l10n.t('The endpoint lists no models.') : undefined;
    items.push({
      label: l10n.t('Enter a model name…'),
      detail: listed instanceof Error ? listed.message : empty,
      alwaysShow: true,
    });
  }
  if (editorModels.length > 0)
    items.push({ label: l10n.t('VS Code’s models'), kind: QuickPickItemKind.Separator });
  items.push(...editorModels.map((model) => ({ label: model.name, description: model.vendor, model })));

  const picked = await window.showQuickPick(items, { title: l10n.t('Choose a model'), ignoreFocusOut: true });
  if (!picked || picked.model) return picked?.model;
  const name = await window.showInputBox({
    title: l10n.t('Model name'),
    value: current,
    ignoreFocusOut: true,
  });
  return name?.trim() || undefined;
}

function faultOf(parse: () => unknown): string | undefined {
  try {
    parse();
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

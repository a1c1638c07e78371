// The history view: a quick pick of this workspace's conversations, which searches them as the user types.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Listing } from '../../core/conversation/history';
import { searchHistory, type Hit } from '../../core/conversation/search';
import type { Panel } from '../panel/panel';
import { askForName } from './ask-name';
import { bringHistory } from './stranded';

interface Row extends vscode.QuickPickItem {
  hit: Hit;
}

type Choice = { action: 'open' | 'rename' | 'delete'; hit: Hit; query: string } | { action: 'bring' };

/** A search stops here. More would not be read, and a common word would have every file parsed. */
const MAX_HITS = 100;

export async function showHistory(panel: Panel, query = ''): Promise<void> {
  const { current, agent, view } = panel;
  const { history } = agent;
  const choice = await choose(panel, query);

  switch (choice?.action) {
    case 'open': {
      const { id, match } = choice.hit;
      const session = current.show(id);
      if (match && !session.conversation.branch.some((entry) => entry.id === match.entry))
        session.switchTo(match.entry);
      return view.reveal({ focus: true });
    }
    case 'rename':
      await askForName(history, choice.hit.id);
      return showHistory(panel, choice.query);
    case 'delete':
      if (await confirmDelete(choice.hit)) {
        await agent.sessions.delete(choice.hit.id);
        if (current.session.conversation.id === choice.hit.id) current.show();
      }
      return showHistory(panel, choice.query);
    case 'bring':
      await bringHistory(panel);
      return showHistory(panel);
    case undefined:
  }
}

function choose({ current, agent }: Panel, query: string): Promise<Choice | undefined> {
  const { history } = agent;
  const listings = history.list();
  const rename = { iconPath: new vscode.ThemeIcon('edit'), tooltip: l10n.t('Rename') };
  const remove = { iconPath: new vscode.ThemeIcon('trash'), tooltip: l10n.t('Delete') };
  const bring = {
    iconPath: new vscode.ThemeIcon('folder-opened'),
    tooltip: l10n.t('Bring Conversations from a Moved Folder…'),
  };

  const picker = vscode.window.createQuickPick<Row>();
  picker.title = l10n.t('Conversations');
  picker.placeholder =
    listings.length > 0
      ? l10n.t('Search all that was said')
      : l10n.t('This workspace has no conversations yet');
  picker.buttons = history.stranded().length > 0 ? [bring] : [];
  picker.matchOnDetail = true;

  const openId = current.session.conversation.id;
  const toRow = (hit: Hit): Row => ({
    ...describe(hit, hit.id === openId),
    hit,
    buttons: [rename, remove],
    alwaysShow: true,
  });

  let latest: symbol | undefined;
  async function search(text: string) {
    const search = (latest = Symbol());
    const hits: Hit[] = [];
    picker.busy = true;
    for await (const hit of text ? searchHistory(listings, text, () => search !== latest) : listings) {
      if (hits.push(hit) === MAX_HITS && text) break;
    }
    if (search === latest) [picker.items, picker.busy] = [hits.map(toRow), false];
  }

  return new Promise<Choice | undefined>((resolve) => {
    const pick = (action: 'open' | 'rename' | 'delete', row: Row | undefined) =>
      row && resolve({ action, hit: row.hit, query: picker.value });
    picker.onDidChangeValue((value) => void search(value.trim()));
    picker.onDidAccept(() => pick('open', picker.selectedItems[0]));
    picker.onDidTriggerItemButton(({ item, button }) => pick(button === rename ? 'rename' : 'delete', item));
    picker.onDidTriggerButton(() => resolve({ action: 'bring' }));
    picker.onDidHide(() => resolve(undefined));

    picker.value = query;
    void search(query);
    picker.show();
  }).finally(() => {
    latest = undefined;
    picker.dispose();
  });
}

function describe(hit: Hit, isOpen: boolean): vscode.QuickPickItem {
  const when = new Date(hit.time).toLocaleString(vscode.env.language, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  return {
    label: withoutIcons(titleOf(hit)),
    description: isOpen ? l10n.t('{0} (open)', when) : when,
    detail: hit.match && withoutIcons(hit.match.line),
  };
}

const titleOf = ({ title }: Listing) => title || l10n.t('Untitled');

/** A quick pick draws `$(name)` as an icon. */
const withoutIcons = (text: string) => text.replace(/\$\([\w~-]+\)/g, '\\$&');

async function confirmDelete(listing: Listing): Promise<boolean> {
  const remove = l10n.t('Delete');
  const detail = l10n.t('Its messages and its undo data are removed for good. Your files are not touched.');
  const question = l10n.t('Delete "{0}"?', titleOf(listing));
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, remove)) === remove;
}

// /save and /load.
import { l10n } from 'vscode';
import { asTitle } from '../../core/conversation/conversation';
import { notice } from '../../core/transcript/notices';
import type { Panel } from '../panel/panel';
import { askForName } from './ask-name';
import { showHistory } from './picker';

export async function nameConversation({ current, agent }: Panel, name: string): Promise<void> {
  const { history } = agent;
  const { id } = current.session.conversation;
  if (name) history.rename(id, name);
  else if (!(await askForName(history, id))) return;
  current.tell(notice('info', l10n.t('Saved as "{0}".', history.title(id))));
}

/** Opens the newest conversation of that name. Any other text is searched for. */
export async function loadConversation(panel: Panel, name: string): Promise<void> {
  const wanted = asTitle(name).toLowerCase();
  const found = wanted && panel.agent.history.list().find(({ title }) => title.toLowerCase() === wanted);
  if (found) panel.current.show(found.id);
  else await showHistory(panel, name);
}

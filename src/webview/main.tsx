import { config } from '@vscode/l10n';
import { render } from 'preact';
import type { HostMessage } from '../protocol';
import { App } from './app';
import { focusComposer } from './composer/focus';
import { perform, post } from './host';
import { busy, commands, draft, receive } from './store';

addEventListener('message', ({ data: message }: MessageEvent<HostMessage>) => {
  switch (message.type) {
    case 'init':
      config({ contents: message.strings });
      commands.set(message.commands);
      draft.set(message.draft);
      render(<App />, document.getElementById('app') ?? document.body);
      break;
    case 'focus':
      focusComposer();
      break;
    default:
      receive(message);
      break;
  }
});

// An input keeps to itself the Escape that closes its list, its form or a composition.
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && !event.repeat && busy.value) perform('stop');
});

addEventListener('focus', () => {
  post({ type: 'focusChanged', focused: true });
  // The user has come to the view, from its icon or by keyboard, and keys need somewhere to go.
  if (document.activeElement === document.body) focusComposer();
});
addEventListener('blur', () => post({ type: 'focusChanged', focused: false }));

post({ type: 'ready' });
if (document.hasFocus()) post({ type: 'focusChanged', focused: true });

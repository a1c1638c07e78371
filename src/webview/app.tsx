import { t } from '@vscode/l10n';
import { useMemo } from 'preact/hooks';
import { useCell } from './cell';
import { Composer } from './composer/composer';
import { Pending } from './composer/pending';
import { Usage } from './composer/usage';
import { NoticeBox } from './notice';
import { announcement, panel } from './store';
import { Transcript } from './transcript/transcript';

export function App() {
  return (
    <main>
      <h1 class="spoken">{t('Bread Agent')}</h1>
      <Transcript />
      <Dock />
      <Announcer />
    </main>
  );
}

function Dock() {
  const state = useCell(panel);

  return (
    <div class="dock">
      <div class="banner" role="alert">
        {state?.banner && <NoticeBox notice={state.banner} dismissible />}
      </div>
      {state && <Pending state={state} />}
      <Composer state={state} />
      {state && <Usage usage={state.usage} />}
    </div>
  );
}

function Announcer() {
  const news = useCell(announcement);
  // A new element each time, so that the same words are spoken again.
  const key = useMemo(() => Symbol(), [news]);

  return (
    <div class="spoken" role="status">
      <p key={key}>{news.text}</p>
    </div>
  );
}

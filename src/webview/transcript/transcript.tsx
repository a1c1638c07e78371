import { t } from '@vscode/l10n';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Item } from '../../protocol';
import { useCell, type Cell } from '../cell';
import { Button, Fold, Icon, ToolButton } from '../controls';
import { formatElapsed } from '../format';
import { post } from '../host';
import { Markdown } from '../markdown/markdown';
import { NoticeBox } from '../notice';
import { activity, following, page, showLatest } from '../store';
import { CallCard } from './call-card';
import { Changes } from './changes';
import { Reply, UserMessage } from './messages';
import { useScroll } from './use-scroll';
import { Welcome } from './welcome';

export function Transcript() {
  const shown = useCell(page);
  const scroller = useScroll(shown);

  function turnTo(to: 'earlier' | 'later') {
    following.set(false);
    post({ type: 'page', to });
  }

  return (
    <div class="transcript">
      <div class="scroller" ref={scroller} role="region" aria-label={t('Transcript')} tabIndex={0}>
        <div class="column">
          {shown?.earlier && <Button label={t('Show Earlier Messages')} onClick={() => turnTo('earlier')} />}
          {/* A log is spoken as it changes, token by token. The announcer speaks for this one. */}
          <div role="log" aria-live="off" aria-label={t('Conversation')}>
            {[...(shown?.items ?? [])].map(([id, cell]) => (
              <Row key={id} cell={cell} />
            ))}
          </div>
          {shown?.later && <Button label={t('Show Later Messages')} onClick={() => turnTo('later')} />}
          {shown && <Welcome empty={shown.items.size === 0} />}
          <Activity />
        </div>
      </div>
      <JumpToLatest />
    </div>
  );
}

function Row({ cell }: { cell: Cell<Item> }) {
  const item = useCell(cell);
  // Preact skips an element that it has seen before.
  const content = useMemo(() => renderItem(item), [item]);
  return <div class={`item item-${item.kind}`}>{content}</div>;
}

function renderItem(item: Item) {
  switch (item.kind) {
    case 'user':
      return <UserMessage item={item} />;
    case 'reply':
      return <Reply item={item} />;
    case 'call':
      return <CallCard item={item} />;
    case 'changes':
      return <Changes item={item} />;
    case 'notice':
      return <NoticeBox notice={item} />;
    case 'summary':
      return (
        <Fold heading={<span>{t('Earlier messages were summarised')}</span>}>
          <Markdown text={item.text} />
        </Fold>
      );
  }
}

function Activity() {
  const turn = useCell(activity);
  const [now, setNow] = useState(0);

  useEffect(() => {
    if (!turn) return undefined;
    const untilNextSecond = 1000 - ((performance.now() - turn.since) % 1000);
    const timer = setTimeout(() => setNow(performance.now()), untilNextSecond);
    return () => clearTimeout(timer);
  }, [turn, now]);

  if (!turn) return null;
  return (
    <div class="activity" role="timer" aria-label={t('Progress')}>
      <Icon name="loading" />
      <span>{turn.label ?? t('Sending…')}</span>
      <span class="elapsed">{formatElapsed(performance.now() - turn.since)}</span>
    </div>
  );
}

function JumpToLatest() {
  if (useCell(following)) return null;
  return (
    <div class="jump">
      <ToolButton icon="arrow-down" label={t('Jump to Latest')} onClick={showLatest} />
    </div>
  );
}

import { useMemo, useRef } from 'preact/hooks';
import { CodeBlock } from './code-block';
import { lex } from './lexer';
import { finish, settle, START } from './pieces';
import { renderTokens } from './tokens';

export function Markdown({ text: received }: { text: string }) {
  const text = received.includes('\r') ? received.replace(/\r\n?/g, '\n') : received;
  const last = useRef({ text: '', progress: START });

  // `startsWith` is far slower on long text.
  const extended = text.slice(0, last.current.text.length) === last.current.text;
  const progress = settle(text, extended ? last.current.progress : START);
  last.current = { text, progress };

  return (
    <div class="markdown">
      {finish(text, progress).map((piece, index) =>
        piece.kind === 'code' ? (
          <CodeBlock key={index} info={piece.language} parts={piece.parts} />
        ) : (
          <Prose key={index} source={piece.source} resumed={piece.resumed} />
        ),
      )}
    </div>
  );
}

/** Returns the same element for the same source, which Preact then skips. */
function Prose({ source, resumed }: { source: string; resumed: boolean }) {
  return useMemo(() => <Blocks source={source} resumed={resumed} />, [source, resumed]);
}

function Blocks({ source, resumed }: { source: string; resumed: boolean }) {
  return <div class={resumed ? 'prose resumed' : 'prose'}>{renderTokens(lex(source))}</div>;
}

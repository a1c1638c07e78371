// Draws Markdown from its tokens. The model's text only ever becomes text nodes, never HTML.
import { t } from '@vscode/l10n';
import type { MarkedToken, Token, Tokens } from 'marked';
import { h, type ComponentChildren } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { CopyButton, Icon, ToolButton } from '../controls';
import { post } from '../store';
import { highlight } from './highlight';
import { CJK, codeDestination, findReferences, lex, linkDestination, type Destination } from './lexer';
import { finish, settle, START } from './pieces';

/** Chinese may break after any character, so a table would squeeze it. A cell up to this long never wraps. */
const SHORT_CELL = 8;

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

/** `info` is the text after the opening fence. The `parts`, joined, are the code. */
function CodeBlock({ info, parts }: { info: string; parts: string[] }) {
  const language = /^[\w#+-]*/.exec(info)?.[0] ?? '';
  const code = () => parts.join('').replace(/\n$/, '');
  const insert = () => post({ type: 'code', action: 'insert', text: code() });

  return (
    <div class="code-block">
      <div class="code-header">
        <span class="ellipsis">{info}</span>
        <CopyButton label={t('Copy Code')} text={code} />
        <ToolButton icon="insert" label={t('Insert at Cursor')} onClick={insert} />
      </div>
      <pre tabIndex={0}>
        {parts.map((part, index) => (
          <Part key={index} code={part} language={language} />
        ))}
      </pre>
    </div>
  );
}

function Part({ code, language }: { code: string; language: string }) {
  return useMemo(() => {
    const html = highlight(code, language);
    return html ? <code dangerouslySetInnerHTML={{ __html: html }} /> : <code>{code}</code>;
  }, [code, language]);
}

function renderTokens(tokens: Token[], inLink = false): ComponentChildren {
  return tokens.map((token) => renderToken(token as MarkedToken, inLink));
}

function renderToken(token: MarkedToken, inLink: boolean): ComponentChildren {
  switch (token.type) {
    case 'paragraph':
      return <p>{renderTokens(token.tokens)}</p>;
    case 'heading':
      // Models skip levels freely, so to a screen reader all of them sit just under the panel's own.
      return <h2 class={`level-${token.depth}`}>{renderTokens(token.tokens)}</h2>;
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, renderTokens(token.tokens, inLink));
    case 'list': {
      const items = token.items.map((item) => <li>{renderTokens(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'checkbox':
      return token.checked ? (
        <Icon name="pass" label={t('Done')} />
      ) : (
        <Icon name="circle-large" label={t('Not done')} />
      );
    case 'table':
      return renderTable(token);
    case 'code':
      return <CodeBlock info={token.lang ?? ''} parts={[token.text]} />;
    case 'codespan':
      return link(inLink ? undefined : codeDestination(token.text), <code>{token.text}</code>);
    case 'link':
      return link(linkDestination(decodeEntities(token.href)), renderTokens(token.tokens, true));
    case 'image':
      // Loading an image would tell its server whatever the model put in the address.
      return link(inLink ? undefined : linkDestination(decodeEntities(token.href)), token.text || token.href);
    case 'text': {
      if (token.tokens) return renderTokens(token.tokens, inLink);
      const text = decodeEntities(token.raw);
      return inLink ? text : findReferences(text).map((part) => link(part.destination, part.text));
    }
    case 'escape':
      return token.text;
    case 'hr':
      return <hr />;
    case 'br':
    case 'html': // The lexer lets no tag through but <br>.
      return <br />;
    case 'space':
    case 'def':
    case 'list_item':
      return null;
  }
}

function renderTable({ header, rows }: Tokens.Table) {
  const renderRow = (cells: Tokens.TableCell[]) => (
    <tr>
      {cells.map(({ header, text, align, tokens }) => {
        const length = text.length > SHORT_CELL ? 'long' : 'short';
        const classes = `${align ?? ''} ${CJK.test(text) ? length : ''}`;
        return h(header && text ? 'th' : 'td', { class: classes }, renderTokens(tokens));
      })}
    </tr>
  );

  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{renderRow(header)}</thead>
        <tbody>{rows.map(renderRow)}</tbody>
      </table>
    </div>
  );
}

/** It has no `href`, which VS Code would follow by itself and a browser might look up ahead of time. */
function link(destination: Destination | undefined, content: ComponentChildren) {
  if (!destination) return content;

  return (
    <a
      role="link"
      tabIndex={0}
      title={destination.type === 'openLink' ? destination.url : destination.path}
      onClick={() => post(destination)}
      onKeyDown={(event) => event.key === 'Enter' && post(destination)}
    >
      {content}
    </a>
  );
}

const decoder = document.createElement('textarea');

function decodeEntities(text: string): string {
  return text.replace(/&#?\w{1,32};/g, (entity) => {
    decoder.innerHTML = entity;
    return decoder.value;
  });
}

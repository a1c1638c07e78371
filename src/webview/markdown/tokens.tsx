// Turns Markdown tokens into elements. The model's text only ever becomes text nodes, never HTML.
import { t } from '@vscode/l10n';
import type { MarkedToken, Token, Tokens } from 'marked';
import { h, type ComponentChildren } from 'preact';
import { post } from '../host';
import { CodeBlock } from './code-block';
import { codeDestination, findReferences, linkDestination, type Destination } from './links';

export function renderTokens(tokens: Token[], inLink = false): ComponentChildren {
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
    case 'checkbox': {
      const [icon, label] = token.checked ? ['pass', t('Done')] : ['circle-large', t('Not done')];
      return <span class={`codicon codicon-${icon}`} role="img" aria-label={label} />;
    }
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
      {cells.map((cell) =>
        h(cell.header && cell.text ? 'th' : 'td', { class: cell.align }, renderTokens(cell.tokens)),
      )}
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

import { t } from '@vscode/l10n';
import { useMemo } from 'preact/hooks';
import { CopyButton, ToolButton } from '../controls';
import { post } from '../host';
import { highlight } from './highlight';

/** `info` is the text after the opening fence. The `parts`, joined, are the code. */
export function CodeBlock({ info, parts }: { info: string; parts: string[] }) {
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

import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { revealInvisible } from './format';
import { post } from './host';

const COPIED_MS = 1500;

export function Icon({ name }: { name: string }) {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

interface ButtonProps {
  label: string;
  onClick: () => void;
}

/** The second click of a double click is ignored, since the next approval may have slid under the pointer. */
export function Button({ label, onClick, look }: ButtonProps & { look?: 'primary' | 'link' }) {
  return (
    <button
      class={look === 'link' ? 'link' : `button ${look ?? ''}`}
      onClick={({ detail }) => detail < 2 && onClick()}
    >
      {label}
    </button>
  );
}

interface ToolButtonProps extends ButtonProps {
  icon: string;
  /** Shown beside the icon. `label` should contain it, for those who use voice control. */
  text?: string;
  /** The button keeps its focus and its place in the tab order. */
  disabled?: boolean;
  pressed?: boolean;
}

export function ToolButton({ icon, label, text, disabled, pressed, onClick }: ToolButtonProps) {
  return (
    <button
      class="tool-button"
      title={label}
      aria-label={label}
      aria-disabled={disabled}
      aria-pressed={pressed}
      onClick={disabled ? undefined : onClick}
    >
      <Icon name={icon} />
      {text && <span class="ellipsis">{text}</span>}
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: () => string }) {
  const [copied, setCopied] = useState(false);

  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), COPIED_MS);
    return () => clearTimeout(timer);
  }, [copied]);

  const copy = () => {
    post({ type: 'code', action: 'copy', text: text() });
    setCopied(true);
  };
  return <ToolButton icon={copied ? 'check' : 'copy'} label={copied ? t('Copied') : label} onClick={copy} />;
}

interface FoldProps {
  heading: ComponentChildren;
  /** Holds until the user opens or closes the fold. */
  openByDefault?: boolean;
  children: ComponentChildren;
}

/** A line that opens to its detail. The detail is not rendered while it is closed. */
export function Fold({ heading, openByDefault = false, children }: FoldProps) {
  const [choice, setChoice] = useState<boolean>();
  const open = choice ?? openByDefault;

  return (
    <>
      <button class="fold" aria-expanded={open} onClick={() => setChoice(!open)}>
        {heading}
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      </button>
      {open && <div class="fold-detail">{children}</div>}
    </>
  );
}

/** Text that the user has to judge, such as a command or a file name, with nothing in it hidden. */
export function Revealed({ text }: { text: string }) {
  const parts = revealInvisible(text);
  return <>{parts.map((part, index) => (index % 2 ? <mark class="invisible">{part}</mark> : part))}</>;
}

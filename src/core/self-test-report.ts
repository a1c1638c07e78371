// The Self-Test's findings as Markdown that can be pasted in a public bug report.
import { t } from '@vscode/l10n';
import type { Ports } from './create-agent';
import { KEY_VARIABLES } from './model/providers';
import { clip } from './text/clip';
import { escapeRegExp } from './text/escape-regexp';

export interface Finding {
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  /** As it came, so it may hold anything. */
  detail: string;
}

const MAX_DETAIL_CHARACTERS = 1000;

/** All of an address but its host can hold a password or a key. */
const ADDRESS = /\b(?!file:)(\w+:\/\/)(?:\S*@)?([^\s/?#]*)\S*/g;
/** The folders of an absolute path. Their names may have spaces, so this would rather take too much. */
const FOLDERS = /(?<![\w/\\.~])(?!\/\/[^/])(?:[a-z]:|~)?[\\/][^\n'"]*[\\/]/gi;
/** What looks like a key, whole or as a provider quotes it. */
const KEY = /\bsk-\S+|[\w.*-]*(?=[a-z]*\d)[a-z\d]{20,}[\w.*=-]*/gi;

/** `about` is a line on the versions. */
export function selfTestReport(about: string, findings: Finding[], machine: Pick<Ports, 'home' | 'env'>) {
  const words = { passed: t('Passed'), failed: t('Failed'), skipped: t('Skipped') };
  const items = findings.map(({ name, status, detail }) => {
    const lines = clip(withoutPrivate(detail.trim(), machine), MAX_DETAIL_CHARACTERS).split(/\r\n?|\n/);
    // Indented this far it is a block of code, which nothing in it can end.
    const block = detail.trim() ? ['', ...lines.map((line) => `      ${line}`), ''] : [];
    return [`- **${words[status]}** ${name}`, ...block].join('\n');
  });
  return [`# ${t('Bread Agent Self-Test')}`, about, summarise(findings), items.join('\n')].join('\n\n');
}

export function summarise(findings: Finding[]): string {
  const count = (wanted: Finding['status']) => findings.filter(({ status }) => status === wanted).length;
  return t('{0} passed, {1} failed, {2} skipped.', count('passed'), count('failed'), count('skipped'));
}

function withoutPrivate(text: string, { home, env }: Pick<Ports, 'home' | 'env'>): string {
  const keys = KEY_VARIABLES.flatMap((name) => env[name] || []);
  const anyHome = new RegExp(home.split(/[\\/]/).map(escapeRegExp).join('[\\\\/]+'), 'gi');
  return keys
    .reduce((rest, key) => rest.replaceAll(key, '***'), text)
    .replace(anyHome, '~')
    .replace(ADDRESS, '$1$2')
    .replace(FOLDERS, '…/')
    .replace(KEY, '***');
}

import type { CallItem, ChangesItem, Item, PanelState, ReplyItem, UserItem } from '../../../src/protocol';

export const IDLE: PanelState = {
  queue: [],
  jobs: [],
  model: { label: 'deepseek-flash', thinking: 'High' },
  usage: { messages: 0, tokens: 0, estimated: false, window: 128_000, costs: [] },
  readOnly: false,
};

export const BUSY = { activity: { label: 'Thinking…', elapsedMs: 0 } };

export function user(id: string, text: string, rest: Partial<UserItem> = {}): UserItem {
  return { kind: 'user', id, text, attachments: [], shortened: false, ...rest };
}

export function reply(id: string, text: string, rest: Partial<ReplyItem> = {}): ReplyItem {
  return { kind: 'reply', id, text, reasoning: '', streaming: false, final: true, shortened: false, ...rest };
}

export const streaming = (id: string, text = '') => reply(id, text, { streaming: true, final: false });

export function call(id: string, title: string, rest: Partial<CallItem> = {}): CallItem {
  return { kind: 'call', id, tool: 'run_shell', title, status: 'ok', output: '', shortened: false, ...rest };
}

/** The turns numbered from `first` up to, but not including, `end`. */
export const turns = (first: number, end: number) =>
  Array.from({ length: end - first }, (_, index) => first + index).flatMap((number) => [
    user(`u${number}`, `Question ${number}`),
    reply(`r${number}`, `Answer **${number}**\n\n\`\`\`ts\nconst answer = ${number};\n\`\`\``),
  ]);

export const REVIEW = call('edit', 'Edit src/cart.ts', {
  tool: 'edit_file',
  status: 'waiting',
  approval: { id: 'approval', stage: 'review' },
  diff: [
    '@@ -11,3 +11,3 @@',
    ' export function total(items) {',
    '-  return sum(items) * TAX;',
    '+  return round(sum(items) * TAX); // 四舍五入到分',
    ' }',
    '@@ -40,1 +40,2 @@',
    ' const TAX = 1.13;',
    '+const CENTS = 100;',
  ].join('\n'),
});

const changed = { change: 'edited', undone: false, restorable: true } as const;
export const CHANGES: ChangesItem = {
  kind: 'changes',
  id: 'changes',
  files: [
    { ...changed, path: '/p/src/cart.ts', label: 'src/cart.ts', lines: { added: 12, removed: 3 } },
    { ...changed, path: '/p/大纲 v2.md', label: '大纲 v2.md', change: 'created', undone: true },
    { ...changed, path: '/p/data/big.bin', label: 'data/big.bin', change: 'deleted', restorable: false },
  ],
  more: 2,
  caveats: ['data/big.bin was too large to keep.'],
};

const MARKDOWN = `## Why it fails

The total in src/cart.ts:12 is **not rounded**, so \`0.1 + 0.2\` leaks out. See \`src/money.ts:4\` and [the standard](https://example.com/754).

1. 先计算**小计（不含税）**再取整。
2. Compare in cents:
   - never in floats

\`\`\`ts
// Rounds to whole cents.
export function round(amount: number): Money {
  return new Money(Math.round(amount * 100) / 100, 'CNY', { strict: true });
}
\`\`\`

| Case | Before | After |
| --- | --: | --: |
| Two items | 0.30000004 | 0.30 |

> Stored orders are not changed.

- [x] Fix the total
- [ ] Migrate old orders`;

/** One of every kind of item. */
export const EVERYTHING: Item[] = [
  { kind: 'summary', id: 'summary', text: 'The user is fixing the **cart**.' },
  user('ask', '为什么 cart 的测试失败了？Please fix it.', {
    attachments: ['src/cart.ts:10-14'],
    versions: { index: 2, count: 2 },
  }),
  reply('plan', 'I will run the tests first.', { reasoning: 'The tests will show the cause.', final: false }),
  call('read', 'Read src/cart.ts, lines 1–80', {
    tool: 'read_file',
    output: '1\timport { sum } from "./sum";',
  }),
  call('test', 'npm test, exit 1, 4 s', {
    status: 'failed',
    command: 'npm test',
    output: 'FAIL cart.test.ts',
  }),
  call('denied', 'git push, denied', { status: 'denied', command: 'git push' }),
  call('blocked', 'Blocked, because shred is listed in the setting bread.shell.blocked.', {
    status: 'blocked',
    command: 'shred notes.txt',
  }),
  reply('answer', MARKDOWN),
  CHANGES,
  {
    kind: 'notice',
    id: 'error',
    level: 'error',
    text: 'The provider is overloaded (503).\nTry again in a moment.',
    buttons: [
      { label: 'Try Again', action: 'retry' },
      { label: 'Show Log', action: 'showLog' },
    ],
  },
  call('hidden', 'Run a command', {
    status: 'waiting',
    command: 'echo safe\u202etxt.exe\u200b &&\n  ls',
    approval: { id: 'command', stage: 'ask' },
  }),
  REVIEW,
];

export const CROWDED: Partial<PanelState> = {
  activity: { label: 'Waiting for your approval', elapsedMs: 72_000 },
  queue: [{ id: 'queued', text: 'And update the changelog when you are done' }],
  jobs: [{ id: 'job', command: 'npm run dev' }],
  banner: {
    level: 'warning',
    text: 'The context is nearly full.',
    buttons: [{ label: 'Compact', action: 'compact' }],
  },
  usage: {
    messages: 14,
    tokens: 101_400,
    estimated: true,
    window: 128_000,
    cacheHitRate: 0.92,
    costs: [{ amount: 0.0042, currency: 'USD' }],
  },
  readOnly: true,
  activeFile: { kind: 'file', path: 'src/cart.ts', lines: [10, 14] },
};

export const PROVIDERS = ['DeepSeek', 'OpenAI', 'Qwen', 'Kimi', 'Ollama', 'LM Studio', 'Custom URL'].map(
  (name) => ({
    id: name.toLowerCase(),
    name,
  }),
);

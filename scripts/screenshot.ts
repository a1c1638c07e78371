// Takes the README's screenshots: the packaged extension in the real editor, with a scripted model.
import path from 'node:path';
import { setup } from '../test/support/editor/package';
import { startEditor } from '../test/support/editor/start-editor';
import { call, edit, read, shell } from '../test/support/steps';
import { pathWithBubblewrap } from './lib/bubblewrap.mjs';
import { root } from './lib/project.mjs';

const FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test --test-reporter=spec" } }\n',
  'cart.js': `const TAX_RATE = 0.13;

/** The price of a cart, in yuan. */
export function total(items) {
  const net = items.reduce((sum, item) => sum + item.price * item.count, 0);
  return net * (1 + TAX_RATE);
}
`,
  'cart.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { total } from './cart.js';

test('the total is in whole cents', () => assert.equal(total([{ price: 19.99, count: 3 }]), 67.77));
`,
};

const SCENES = [
  {
    file: 'panel.png',
    open: 'Bread Agent: Open Panel',
    request: 'Why does the test fail? Fix it.',
    finding: 'The total at `cart.js:6` is never rounded to cents.',
    answer: 'Fixed. `total` now rounds to whole cents, and the test passes.',
  },
  {
    file: 'panel.zh-cn.png',
    language: 'zh-cn',
    open: 'Bread Agent: 打开面板',
    request: '测试为什么失败？帮我修好。',
    finding: '`cart.js:6` 的总价没有四舍五入到分。',
    answer: '已修复。`total` 现在会四舍五入到分，测试已通过。',
  },
];

await setup();
for (const { file, language, open, request, finding, answer } of SCENES) {
  const editor = await startEditor({
    files: FILES,
    language,
    settings: {
      'bread.commands': 'auto',
      'workbench.colorTheme': 'Dark Modern',
      'editor.minimap.enabled': false,
      'editor.wordWrap': 'on',
    },
    env: { PATH: await pathWithBubblewrap(), VSCODE_CLI: '1' },
    model: { contextWindow: 1_000_000 },
  });
  try {
    const fix = edit('cart.js', 'net * (1 + TAX_RATE)', 'Math.round(net * (1 + TAX_RATE) * 100) / 100');
    editor.model.script(
      shell('npm test'),
      call('grep', { pattern: 'total' }),
      read('cart.js'),
      { text: finding, ...fix },
      shell('npm test'),
      answer,
    );

    await editor.page.setViewportSize({ width: 1200, height: 720 });

    await editor.openFile('cart.js');
    await editor.runCommand(open);
    await editor.resizeSideBar(440);

    const panel = await editor.panel();
    await panel.send(request);
    await panel.answered(answer.slice(0, 3));
    await editor.page.locator('.codelens-decoration a').first().waitFor();
    await editor.page.mouse.move(900, 380);
    await editor.page.locator('.xterm-rows', { hasText: 'pass 1' }).waitFor();
    await editor.page.screenshot({ path: path.join(root, 'docs/images', file) });
  } finally {
    await editor.stop();
  }
}

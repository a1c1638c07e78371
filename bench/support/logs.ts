// Conversations of any size, as the product would have written them.
import fs from 'node:fs';
import path from 'node:path';
import { toLine } from '../../src/core/conversation/log';
import { folderFor } from '../../src/core/conversation/workspace-folders';

const LINE = '12\tconst total = items.reduce((sum, item) => sum + item.price, 0); // 合计\n';
const ORIGIN = { endpoint: 'https://api.deepseek.com', model: 'deepseek-flash' };

/** Turns of five entries, in each of which a file of `resultBytes` is read. The last reply is "Answer <turns>." */
export function writeLog(storage: string, root: string, id: string, entries: number, resultBytes: number) {
  const lines = [toLine({ type: 'header', version: 1, workspace: [root], title: `问题 ${id}`, time: 0 })];
  const add = (draft) =>
    lines.push(
      toLine({
        id: `e${lines.length}`,
        parent: lines.length > 1 ? `e${lines.length - 1}` : null,
        time: 0,
        ...draft,
      }),
    );
  const usage = { input: 9000, cachedInput: 8000, output: 50 };
  const reply = { type: 'assistant', reasoning: 'Let me look.', finish: 'complete', origin: ORIGIN, usage };
  const text = LINE.repeat(Math.ceil(resultBytes / Buffer.byteLength(JSON.stringify(LINE))));

  for (let turn = 1; turn <= entries / 5; turn++) {
    add({ type: 'user', text: `第 ${turn} 个问题: why is the total wrong?` });
    add({
      ...reply,
      text: '',
      calls: [{ id: `c${turn}`, name: 'read_file', arguments: '{"file_path":"cart.ts"}' }],
    });
    add({ type: 'result', call: `e${lines.length - 1}.0`, status: 'ok', text, summary: 'Read cart.ts' });
    add({ ...reply, text: `The sum in \`cart.ts:12\` is **not rounded**.\n\nAnswer ${turn}.`, calls: [] });
    add({ type: 'end', ending: { status: 'done' } });
  }

  const file = path.join(folderFor(path.join(storage, 'history'), root), `${id}.jsonl`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, lines.join(''));
  return fs.statSync(file).size;
}

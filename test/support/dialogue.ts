import { textOf, type WireRequest } from './model-rules';
import { call, shell } from './steps';

export const DIALOGUE_FILES = {
  'main.py': 'import os\nimport sys\nprint("三")\nprint("四")\n',
  'README.md': '# Demo\n',
};

/** Plays the model in the main dialogue. It knows only what the request holds, so a lost turn shows in its answer. */
export function dialogueModel({ messages }: WireRequest) {
  const texts = (role: string) => messages.filter((each) => each.role === role).map(textOf);
  const asked = texts('user').at(-1)!;
  const think = (step: object) => ({ reasoning: '想一想。', ...step });

  if (messages.at(-1)!.role === 'tool')
    return think({ text: `结果：${texts('tool').at(-1)!.replace(/\s+/g, ' ')}` });
  if (asked.includes('列出')) return think(call('list_dir'));
  if (asked.includes('第一个文件'))
    return think(call('read_file', { file_path: texts('tool')[0].split('\n')[0], limit: 3 }));
  if (asked.includes('echo hello')) return think(shell('echo hello'));
  if (!asked.includes('我叫什么')) return think({ text: '记住了。' });

  const name = /我叫(?!什么)(\S+)/.exec(texts('user').join('\n'))?.[1];
  return think({ text: name ? `你叫${name}。` : '我不知道。' });
}

import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCallMarkup, MarkupFilter } from '../../../src/core/model/call-markup';
import { startConversation } from '../../support/conversation';
import { read } from '../../support/steps';
import { APIS, ask, connect, errorOf } from './endpoint';

const TOOLS = ['read_file', 'grep', 'todo'];
const ARGS = '{"file_path": "a.txt"}';
const JSON_CALL = `{"name": "read_file", "arguments": ${ARGS}}`;

const MARKUP = {
  'DeepSeek V4': `<｜DSML｜tool_calls>\n<｜DSML｜invoke name="read_file">\n<｜DSML｜parameter name="file_path" string="true">a.txt</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>`,
  'DeepSeek, with other bars': `<||DSML||invoke name="read_file"><||DSML||parameter name="file_path">a</||DSML||parameter></||DSML||invoke>`,
  'DeepSeek, broken off': `<｜DSML｜function_calls>\n<｜DSML｜invoke name="write_file">\n<｜DSML｜parameter name="content">\nsome text`,
  'DeepSeek V3': `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n\`\`\`json\n${ARGS}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  Kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|><|tool_calls_section_end|>`,
  'Qwen, with a stray fence': `<tool_call>\n${JSON_CALL}\n</tool_call>\n\`\`\``,
  Qwen: `<tool_call>\n${JSON_CALL}\n</tool_call>\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
  'Qwen, unclosed': `<tool_call>\n${JSON_CALL}`,
  'Qwen Coder': `<function=read_file>\n<parameter=file_path>\na.txt\n</parameter>\n</function>\n</tool_call>`,
  GLM: `<tool_call>read_file\n<arg_key>file_path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>`,
  MiniMax: `<minimax:tool_call>\n<invoke name="read_file">\n<parameter name="file_path">a.txt</parameter>\n</invoke>\n</minimax:tool_call>`,
  Claude: `<function_calls>\n<invoke name="write_file">\n<parameter name="content">\`\`\`js\nx</parameter>\n</invoke>\n</function_calls>`,
  Mistral: `[TOOL_CALLS][${JSON_CALL}]`,
  Devstral: `[TOOL_CALLS]read_file[ARGS]${ARGS}`,
  Llama: `<|python_tag|>{"name": "read_file", "parameters": ${ARGS}}<|eom_id|>`,
  Gemma: `<|tool_call>call:read_file{file_path:<|"|>a.txt<|"|>}<tool_call|>`,
  'gpt-oss': `<|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>${ARGS}<|call|>`,
};
const BARE = {
  'bare JSON': JSON_CALL,
  'a small model': '<tool_call>read_file a.txt</tool_call>',
  'Kimi, stripped of its tokens': `functions.read_file:0${ARGS}`,
  'a tool’s own tag': '<read_file>\n<file_path>a.txt</file_path>\n</read_file>',
};

/** What is shown of a text that comes in pieces of this size, before its end. */
function shownOf(text: string, size: number) {
  const filter = new MarkupFilter();
  const shown = text.match(new RegExp(`.{1,${size}}`, 'gs'))!.map((piece) => filter.push(piece));
  return { shown: shown.join(''), rest: filter.rest(text) };
}

test.each(Object.entries({ ...MARKUP, ...BARE }))(
  'the markup of %s is a call at the end, and text in code',
  (_family, markup) => {
    expect(findCallMarkup(`${markup}\n`, TOOLS)).toBe(0);
    expect(findCallMarkup(`Like \`this\`:\n\`\`\`\nx\n\`\`\`\n${markup}`, TOOLS)).toBe(23);

    const quoted = [
      `It looks like this:\n\n\`\`\`\`xml\n${markup}\n\`\`\`\``,
      `1. It looks like this:\n   ~~~\n${markup}`,
      `It looks like this:\n\n${markup.replace(/^/gm, '    ')}`,
      markup.replace(/^/gm, '> '),
    ];
    for (const text of quoted) expect(findCallMarkup(text, TOOLS), text).toBeUndefined();
  },
);

test.each(Object.entries(MARKUP))(
  'the markup of %s is never shown, however it is split',
  (_family, markup) => {
    for (const size of [1, 2, 5, 400]) expect(shownOf(`我来看看。${markup}`, size).shown).toBe('我来看看。');
  },
);

test.each([
  'DeepSeek opens its calls with <｜DSML｜tool_calls> and ends them with </｜DSML｜tool_calls>',
  'Qwen writes <tool_call>{...}</tool_call>',
  '<xsl:function name="f"><xsl:value-of/></xsl:function>',
  '<Invoke name="x"><Child/></Invoke>',
  'Wrap each call in <tool_call> and </tool_call>',
  `Qwen writes \`<tool_call>${JSON_CALL}</tool_call>\``,
  `${MARKUP.Qwen}\n\nThat is what the log holds, and why the parser failed.`,
  `${MARKUP.Mistral}\n\nThat is Mistral’s form.`,
  '{"name": "bread-agent", "arguments": []}',
  '<ul>\n<li>if a < b, then [A]</li>\n</ul>',
])('%j is an answer, and all of it is shown', (text) => {
  expect(findCallMarkup(text, TOOLS)).toBeUndefined();
  const { shown, rest } = shownOf(text, 3);
  expect(shown + rest).toBe(text);
});

test('in any mix of prose, code and markup, what was shown is the start of what is kept', () => {
  const prose = ['Words. ', '好', '\n', '\n\n', '`', '```\n', '> ', '    ', '<', '[', '<b>', '<tool', '}'];
  const piece = fc.oneof(fc.constantFrom(...prose), fc.constantFrom(...prose, ...Object.values(MARKUP)));
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), fc.integer({ min: 1, max: 40 }), (pieces, size) => {
      const text = pieces.join('');
      const { shown, rest } = shownOf(text, size);
      expect(shown + rest).toBe(text);
      expect(shown.length).toBeLessThanOrEqual(findCallMarkup(text, TOOLS) ?? text.length);
    }),
    { seed: 7, numRuns: 3000 },
  );
});

test('a call that is indented below prose is no code', () => {
  expect(findCallMarkup(`Let me look.\n\t${MARKUP.Qwen}`, TOOLS)).toBe(14);
});

test('a tag that only resembles markup does not hold up the rest of the reply', () => {
  const text = `Use a <tooltip> or <| here. ${'And so on. '.repeat(20)}`;
  expect(shownOf(text, 3).shown).toBe(text);
});

test('no real source or Markdown file is taken for a call, nor any start of one', () => {
  const packages = ['openai', 'marked', 'preact', 'valibot', 'eslint', 'yaml'].map(
    (name) => `node_modules/${name}`,
  );
  const files = [...packages, 'docs', 'src'].flatMap((folder) =>
    fs
      .readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && /(?<!\.d)\.(md|ts|js|json|html)$/.test(entry.name))
      .slice(0, 150)
      .map((entry) => `${entry.parentPath}/${entry.name}`),
  );
  expect(files.length).toBeGreaterThan(500);

  const taken = files.filter((file) => {
    const text = fs.readFileSync(file, 'utf8');
    return [1, 0.7, 0.3].some(
      (share) => findCallMarkup(text.slice(0, text.length * share), TOOLS) !== undefined,
    );
  });
  expect(taken).toEqual([]);
});

test('a call that came as text is asked for again, and neither shown nor kept', async () => {
  const { server, say, conversation, session, results } = await startConversation({ 'a.txt': 'Rye' });
  let shown = '';
  session.subscribe((event) => event.type === 'text' && (shown += event.text));
  server.script(MARKUP['DeepSeek V4'], read('a.txt'), 'It says Rye.');

  expect((await say('Read a.txt')).reply).toBe('It says Rye.');
  expect(server.requests[1].messages.at(-1).content).toContain('written as text');
  expect(results()).toEqual([expect.stringContaining('Rye')]);
  expect(shown + JSON.stringify(conversation.branch)).not.toContain('DSML');
});

test.each(APIS)('a server on %s that never reads calls is named as the cause', async (api) => {
  const { server, model } = await connect({ api });
  server.respond(() => MARKUP.Qwen);
  expect(await errorOf(model)).toMatchObject({
    kind: 'no-tools',
    message: expect.stringContaining('as text'),
  });
  expect([server.requests.length, server.rejected]).toEqual([3, []]);
});

test('a call that was written into the reasoning is asked for again', async () => {
  const { server, model } = await connect();
  server.script({ reasoning: `I will read it.\n${MARKUP.Qwen}` }, read('a.txt'));
  expect((await ask(model)).calls).toHaveLength(1);
});

test('markup beside the real call is dropped', async () => {
  const { server, model } = await connect();
  server.script({ text: `Reading.${MARKUP.GLM}`, ...read('a.txt') });
  expect(await ask(model)).toMatchObject({ text: 'Reading.', calls: [{ name: 'read_file' }] });
});

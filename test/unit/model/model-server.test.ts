import { expect, test } from 'vitest';
import { connect } from './endpoint';

const hi = { role: 'user', content: 'Hi' };
const tools = [{ type: 'function', function: { name: 'a' } }];
const result = { role: 'tool', tool_call_id: 'x', content: '' };
const calling = (args = '{}') => ({
  role: 'assistant',
  content: '',
  tool_calls: [{ id: 'x', function: { name: 'a', arguments: args } }],
});

test.each([
  ['passed back', { tools, messages: [hi, calling(), result] }],
  ['must be followed by tool messages', { messages: [calling(), hi, result] }],
  ['must be a response', { messages: [hi, result] }],
  ['Duplicate value', { messages: [calling(), result, calling(), result] }],
  ['invalid tool call arguments', { messages: [calling('{"a'), result] }],
  ['content or tool_calls must be set', { messages: [{ role: 'assistant', content: null }] }],
  ['empty array', { messages: [{ ...calling(), tool_calls: [] }] }],
  ['unknown variant `developer`', { messages: [{ ...hi, role: 'developer' }] }],
  ['surrogate', { messages: [{ ...hi, content: '\ud83d' }] }],
  ['tool_choice', { tools, tool_choice: 'required' }],
  ['max_tokens', { max_tokens: 0 }],
  ['stream_options', { stream_options: {} }],
  ['model names', { model: 'other' }],
])('the scripted server refuses a request with “%s”', async (words, fields) => {
  const { server } = await connect({}, { models: ['m'] });
  server.script('Never sent');
  const body = JSON.stringify({ model: 'm', messages: [hi], ...fields });
  const response = await fetch(`${server.url}/chat/completions`, { method: 'POST', body });
  expect(response.status).toBe(400);
  expect(server.rejected).toEqual([{ status: 400, message: expect.stringContaining(words) }]);
});

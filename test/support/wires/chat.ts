// Chat Completions for the scripted server, streamed as DeepSeek does.
import { findFault } from '../model-rules';

function stream({ model }, send) {
  let index = -1;
  const chunk = (delta: object, finish_reason: string | null = null, usage?: object) =>
    send({ object: 'chat.completion.chunk', model, choices: [{ index: 0, delta, finish_reason }], usage });

  return {
    start: () => chunk({ role: 'assistant', content: null, reasoning_content: '' }),
    reasoning: (text: string) => chunk({ content: null, reasoning_content: text }),
    text: (content: string) => chunk({ content }),
    async call({ id, name }, pieces: string[]) {
      await chunk({
        tool_calls: [{ index: ++index, id, type: 'function', function: { name, arguments: '' } }],
      });
      for (const piece of pieces) await chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    },
    async finish(reason: string, used) {
      const { cachedInput = 0, cacheWrite } = used;
      const usage = used && {
        prompt_tokens: used.input,
        completion_tokens: used.output,
        total_tokens: used.input + used.output,
        prompt_tokens_details: { cached_tokens: cachedInput, cache_write_tokens: cacheWrite },
        prompt_cache_hit_tokens: cachedInput,
        prompt_cache_miss_tokens: used.input - cachedInput,
      };
      await chunk({ content: '' }, reason, usage || undefined);
    },
  };
}

export const chat = {
  keyIn: (headers) => headers.authorization?.replace(/^Bearer /, ''),
  partsOf: (request) => [request.tools ?? [], ...request.messages],
  findFault,
  stream,
  last: 'data: [DONE]\n\n',
};

// Finds a model server that the user already runs.

/** Ollama, LM Studio and llama.cpp. BREAD_LOCAL_SERVERS, a list with commas, replaces these. */
const USUAL_SERVERS = 'http://localhost:11434/v1,http://localhost:1234/v1,http://localhost:8080/v1';
const TIMEOUT_MS = 2000;

const NOT_LOCAL_CHAT = /embed|rerank|bge-|minilm|whisper|[:-]cloud$/i;
const KNOWN_TOOL_CALLERS = /qwen|gpt-oss|glm|devstral|mistral|llama-?3\.[1-3]/i;

/** The first server that has a chat model, as `{ baseUrl, offered, model }`. */
export async function findRunningServer(list = process.env.BREAD_LOCAL_SERVERS ?? USUAL_SERVERS) {
  const urls = list.split(/[\s,]+/).filter(Boolean);
  const servers = await Promise.all(urls.map((url) => ask(url.replace(/\/+$/, ''))));
  return servers.find((server) => server?.model);
}

async function ask(baseUrl) {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { data } = await (await fetch(`${baseUrl}/models`, { signal, redirect: 'error' })).json();
    const names = data.map(({ id }) => id).filter((id) => !NOT_LOCAL_CHAT.test(id));
    return {
      baseUrl,
      offered: names,
      model: names.find((name) => KNOWN_TOOL_CALLERS.test(name)) ?? names[0],
    };
  } catch {
    return undefined; // Nothing listens there, or it is no model server.
  }
}

// Everything that differs between providers. docs/providers.md describes the table.
import type { Fields } from '../text/json';
import { deepSeekPrice, type Price } from './prices';

export const THINKING_LEVELS = ['default', 'off', 'low', 'high', 'max'] as const;
export type Thinking = (typeof THINKING_LEVELS)[number];

/** The request fields for each level that a provider has. */
type ThinkingControl = Partial<Record<Thinking, Fields>>;

export interface Provider {
  id: string;
  name: string;
  /** One base URL for each region. */
  urls: string[];
  keyVariables?: string[];
  /** Where a user makes a key. */
  keyPage?: string;
  /**
   * How reasoning goes back. `always`: every assistant message has the field, whoever wrote it. `own`: only
   * to the model that wrote it. `tags`: the same, inside the text. `never`: the field is refused.
   */
  echo: 'always' | 'own' | 'tags' | 'never';
  /** What `always` sends when there is no reasoning; empty unless given. */
  noReasoning?: string;
  /** What stands in for the signature of a call that another model made. */
  noSignature?: Fields;
  /** The ids that it takes for calls that another model made. */
  callId?: RegExp;
  /** It refuses a user message directly after a tool result. */
  alternates?: true;
  thinking?: ThinkingControl;
  /** The models that `thinking` applies to; all unless given. */
  thinkingModels?: RegExp;
  /** Older names of models, which the model list leaves out. */
  aliases?: Partial<Record<string, string>>;
  price?: (model: string, time: number) => Price | undefined;
  /** It tells each reply's cost, in this currency. */
  billsIn?: string;
  /** The API beside /v1 that tells the context window in use. */
  nativeApi?: 'ollama' | 'lm-studio';
  /** Silence for this long is a stall. Without it there is no limit, as a user's own server may be slow. */
  stallMs?: number;
}

/** Twice the silence that DeepSeek's own client allows: some models send nothing while they think. */
const HOSTED_STALL_MS = 600_000;

const effort = (level: string) => ({ reasoning_effort: level });
const EFFORT = { off: effort('none'), low: effort('low'), high: effort('high') };
const SWITCH = { off: { thinking: { type: 'disabled' } }, high: { thinking: { type: 'enabled' } } };
const FLAG = { off: { enable_thinking: false }, high: { enable_thinking: true } };
const DEEPSEEK_THINKING = { ...EFFORT, off: SWITCH.off, max: effort('max') };

const HOSTED: Provider[] = [
  {
    id: 'deepseek',
    name: 'DeepSeek',
    urls: ['https://api.deepseek.com'],
    keyVariables: ['DEEPSEEK_API_KEY'],
    keyPage: 'https://platform.deepseek.com/api_keys',
    echo: 'always',
    thinking: DEEPSEEK_THINKING,
    aliases: { 'deepseek-v4-flash': 'deepseek-flash' },
    price: deepSeekPrice,
  },
  {
    id: 'openai',
    name: 'OpenAI',
    urls: ['https://api.openai.com/v1'],
    keyVariables: ['OPENAI_API_KEY'],
    keyPage: 'https://platform.openai.com/api-keys',
    echo: 'never',
    thinking: EFFORT,
    thinkingModels: /^(o\d|gpt-[5-9])/,
  },
  {
    id: 'qwen',
    name: 'Qwen',
    urls: ['dashscope', 'dashscope-intl'].map((host) => `https://${host}.aliyuncs.com/compatible-mode/v1`),
    keyVariables: ['DASHSCOPE_API_KEY'],
    echo: 'own',
    thinking: FLAG,
  },
  {
    id: 'kimi',
    name: 'Kimi',
    urls: ['https://api.moonshot.cn/v1', 'https://api.moonshot.ai/v1'],
    keyVariables: ['MOONSHOT_API_KEY'],
    echo: 'always',
    noReasoning: '(none)',
    thinking: SWITCH,
  },
  {
    id: 'glm',
    name: 'GLM',
    urls: ['https://open.bigmodel.cn/api/paas/v4', 'https://api.z.ai/api/paas/v4'],
    keyVariables: ['ZHIPU_API_KEY', 'ZAI_API_KEY'],
    echo: 'own',
    thinking: SWITCH,
  },
  {
    id: 'siliconflow',
    name: 'SiliconFlow',
    urls: ['https://api.siliconflow.cn/v1', 'https://api.siliconflow.com/v1'],
    keyVariables: ['SILICONFLOW_API_KEY'],
    echo: 'own',
    thinking: FLAG,
  },
  {
    id: 'openrouter',
    name: 'OpenRouter',
    urls: ['https://openrouter.ai/api/v1'],
    keyVariables: ['OPENROUTER_API_KEY'],
    keyPage: 'https://openrouter.ai/keys',
    echo: 'own',
    thinking: {
      off: { reasoning: { effort: 'none' } },
      low: { reasoning: { effort: 'low' } },
      high: { reasoning: { effort: 'high' } },
    },
    billsIn: 'USD',
  },
  {
    id: 'gemini',
    name: 'Gemini',
    urls: ['https://generativelanguage.googleapis.com/v1beta/openai'],
    keyVariables: ['GEMINI_API_KEY'],
    keyPage: 'https://aistudio.google.com/apikey',
    echo: 'never',
    noSignature: { google: { thought_signature: 'skip_thought_signature_validator' } },
    thinking: { low: EFFORT.low, high: EFFORT.high },
  },
];

const LOCAL: Provider[] = [
  {
    id: 'ollama',
    name: 'Ollama',
    urls: ['http://localhost:11434/v1'],
    echo: 'own',
    thinking: EFFORT,
    nativeApi: 'ollama',
  },
  // Gateways use these two ports as well, so they get the echo that suits any endpoint.
  {
    id: 'lm-studio',
    name: 'LM Studio',
    urls: ['http://localhost:1234/v1'],
    echo: 'always',
    nativeApi: 'lm-studio',
  },
  { id: 'llama-cpp', name: 'llama.cpp', urls: ['http://localhost:8080/v1'], echo: 'always' },
];

/** Known by their address when it is entered as a custom URL. A `*` stands for the user's own name. */
const UNLISTED: Provider[] = [
  {
    id: 'azure',
    name: 'Azure OpenAI',
    urls: ['https://*.openai.azure.com/openai/v1'],
    keyVariables: ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'],
    echo: 'never',
  },
  {
    id: 'anthropic',
    name: 'Anthropic',
    urls: ['https://api.anthropic.com/v1'],
    keyVariables: ['ANTHROPIC_API_KEY'],
    echo: 'never',
  },
  {
    id: 'groq',
    name: 'Groq',
    urls: ['https://api.groq.com/openai/v1'],
    keyVariables: ['GROQ_API_KEY'],
    echo: 'never',
  },
  {
    id: 'minimax',
    name: 'MiniMax',
    urls: ['https://api.minimaxi.com/v1', 'https://api.minimax.io/v1'],
    keyVariables: ['MINIMAX_API_KEY'],
    echo: 'tags',
  },
  {
    id: 'mistral',
    name: 'Mistral',
    urls: ['https://api.mistral.ai/v1'],
    keyVariables: ['MISTRAL_API_KEY'],
    echo: 'never',
    callId: /^[a-z\d]{9}$/i,
    alternates: true,
  },
  {
    id: 'ollama-cloud',
    name: 'Ollama Cloud',
    urls: ['https://ollama.com/v1'],
    keyVariables: ['OLLAMA_API_KEY'],
    echo: 'own',
  },
  { id: 'xai', name: 'xAI', urls: ['https://api.x.ai/v1'], keyVariables: ['XAI_API_KEY'], echo: 'own' },
];

/** Any other endpoint. It is often a gateway to DeepSeek, and most others ignore the echo. */
const CUSTOM: Provider = {
  id: 'custom',
  name: 'OpenAI-compatible',
  urls: [],
  echo: 'always',
  thinking: DEEPSEEK_THINKING,
  thinkingModels: /^deepseek-/,
};

/** What set-up offers, in this order. */
export const LISTED_PROVIDERS: readonly Provider[] = [...HOSTED, ...LOCAL];

/** Every variable that may hold a provider's key. No child process inherits them. */
export const KEY_VARIABLES: readonly string[] = [
  ...[...HOSTED, ...UNLISTED].flatMap((provider) => provider.keyVariables ?? []),
  'OPENAI_ADMIN_KEY',
];

/** The provider at an address, and its usual path there. A hosted one is known by its exact origin only. */
export function findProvider(url: URL, local: boolean): { provider: Provider; path?: string } {
  const matches = (known: URL) => {
    if (local) return known.port === url.port;
    if (!known.host.startsWith('*')) return known.origin === url.origin;
    return known.protocol === url.protocol && url.host.endsWith(known.host.slice(1));
  };

  for (const provider of local ? LOCAL : [...HOSTED, ...UNLISTED]) {
    const known = provider.urls.map((each) => new URL(each)).find(matches);
    if (!known) continue;
    return { provider: local ? provider : { ...provider, stallMs: HOSTED_STALL_MS }, path: known.pathname };
  }
  return { provider: CUSTOM };
}

/** Undefined where the provider has no control over this model's thinking. */
export function thinkingControl(provider: Provider, model: string): ThinkingControl | undefined {
  return provider.thinkingModels?.test(model) === false ? undefined : provider.thinking;
}

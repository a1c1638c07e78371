import type { Fields } from '../text/json';
import { thinkingControl, type Provider, type Thinking } from './providers';

/** What an endpoint wants in a request: its provider's row, corrected by what it has refused. */
export interface Dialect {
  echo: Provider['echo'];
  /** The request's fields beside the model, the messages and the tools. */
  fields: Fields;
}

const UNWANTED =
  /unsupported|not support|unknown|unrecognized|not permitted|not allowed|extra_forbidden|unexpected/i;

export function firstDialect(provider: Provider, model: string, thinking: Thinking): Dialect {
  return {
    echo: provider.echo,
    fields: { stream_options: { include_usage: true }, ...thinkingControl(provider, model)?.[thinking] },
  };
}

/** The dialect that a refusal asks for; undefined when it is about something else. Each change happens once. */
export function correctDialect(dialect: Dialect, refusal: string): Dialect | undefined {
  const { echo, fields } = dialect;
  if (/Function tools with reasoning_effort/.test(refusal)) {
    return fields.reasoning_effort === 'none'
      ? undefined
      : { echo, fields: { ...fields, reasoning_effort: 'none' } };
  }
  if (/reasoning_content.*(passed back|is missing)/.test(refusal)) {
    return echo === 'own' ? { echo: 'always', fields } : undefined;
  }
  if (!UNWANTED.test(refusal)) return undefined;
  if (/reasoning_content|property 'reasoning/.test(refusal)) {
    return echo === 'never' ? undefined : { echo: 'never', fields };
  }

  const aboutThinking = /thinking|reasoning/i.test(refusal);
  const refused = (name: string) => (name === 'stream_options' ? refusal.includes(name) : aboutThinking);
  const kept = Object.entries(fields).filter(([name]) => !refused(name));
  return kept.length < Object.keys(fields).length ? { echo, fields: Object.fromEntries(kept) } : undefined;
}

export function refusesImages(refusal: string): boolean {
  return (
    /image_url|image input|vision|multimodal|support images?/i.test(refusal) &&
    !/too large|size/i.test(refusal)
  );
}

/** The context window that an overflow message names. */
export function windowIn(refusal: string): number | undefined {
  const named =
    /(?:maximum (?:context|prompt) length is|configured limit of|context size \(|token limit:|should be \[1,|max_seq_len \(|context length of only|tokens allowed \(|tokens >) ?(\d{3,})/.exec(
      refusal,
    );
  return named ? Number(named[1]) : undefined;
}

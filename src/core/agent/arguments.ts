import type * as z from 'zod';
import { isFields, parseJson } from '../text/json';

/** Names that models use for an argument in place of ours. */
const ALIASES: Partial<Record<string, string[]>> = {
  file_path: ['path', 'filePath', 'file', 'filename'],
  path: ['file_path', 'directory', 'dir'],
  command: ['cmd'],
  offset: ['start_line'],
  limit: ['line_count', 'num_lines', 'max_lines'],
  pattern: ['query', 'regex'],
  old_string: ['old_str', 'old_text', 'oldText'],
  new_string: ['new_str', 'new_text', 'newText'],
};

/** Reads what the model wrote, which small models sometimes put in a code block or encode twice. */
export function parseArguments(text: string): unknown {
  const value = parseJson(text.trim().replace(/^```(?:json)?|```$/g, '') || '{}');
  if (value === undefined) throw new Error(`The arguments are not valid JSON: ${text.slice(0, 200)}`);
  return typeof value === 'string' ? parseJson(value) : value;
}

/**
 * Checks a call's arguments, forgiving the slips that have only one reading: another usual name, null for
 * "not given", and a number or boolean in quotes.
 */
export function readArguments<Schema extends z.ZodObject>(
  args: unknown,
  parameters: Schema,
  { properties = {}, required = [] }: z.core.JSONSchema.BaseSchema,
): z.output<Schema> {
  if (!isFields(args)) throw new Error('The arguments must be a JSON object.');

  const given = new Map(Object.entries(args));
  const mended = Object.entries(properties).flatMap(([name, property]) => {
    const names = [name, ...(ALIASES[name] ?? [])];
    const value = names.map((each): unknown => given.get(each)).find((each) => each != null);
    const omitted = value === undefined || (value === '' && !required.includes(name));
    return omitted ? [] : [[name, unquote(value, property)] as const];
  });

  const parsed = parameters.safeParse(Object.fromEntries(mended));
  if (parsed.success) return parsed.data;

  const faults = parsed.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  const usage = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  throw new Error(`Bad arguments (${faults.join('; ')}). This tool takes: ${usage.join(', ')}.`);
}

function unquote(value: unknown, property: z.core.JSONSchema._JSONSchema): unknown {
  if (typeof value !== 'string' || typeof property === 'boolean') return value;
  if (property.type === 'boolean' && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  const numeric = property.type === 'number' || property.type === 'integer';
  return numeric && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
}

import { toJsonSchema, type JsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import type { Plan, Tool, ToolContext } from '../agent/tool';
import { estimateTokens } from '../conversation/tokens';
import { clip } from '../text/clip';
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

/** A fault quotes the value, which may be a whole file. */
const MAX_FAULT = 200;

/** One schema both teaches the model the arguments and checks what it wrote. */
export function defineTool<Schema extends v.GenericSchema>(definition: {
  name: string;
  description: string;
  parameters: Schema;
  prepare(args: v.InferOutput<Schema>, context: ToolContext): Promise<Plan>;
}): Tool {
  const { name, description, parameters } = definition;
  const schema = toJsonSchema(parameters);
  delete schema.$schema;

  const spec = { name, description, parameters: { ...schema } };
  return {
    spec,
    tokens: estimateTokens(JSON.stringify(spec)),
    prepare: async (written, context) =>
      definition.prepare(readArguments(parseArguments(written), parameters, schema), context),
  };
}

/** Reads what the model wrote, which small models sometimes put in a code block or encode twice. */
function parseArguments(text: string): unknown {
  const value = parseJson(text.trim().replace(/^```(?:json)?|```$/g, '') || '{}');
  if (value === undefined) throw new Error(`The arguments are not valid JSON: ${text.slice(0, 200)}`);
  return typeof value === 'string' ? parseJson(value) : value;
}

/**
 * Checks a call's arguments, forgiving the slips that have only one reading: another usual name, null for
 * "not given", and a number or boolean in quotes.
 */
function readArguments<Schema extends v.GenericSchema>(
  args: unknown,
  parameters: Schema,
  { properties = {}, required = [] }: JsonSchema,
): v.InferOutput<Schema> {
  if (!isFields(args)) throw new Error('The arguments must be a JSON object.');

  const given = new Map(Object.entries(args));
  const mended = Object.entries(properties).flatMap(([name, property]) => {
    const names = [name, ...(ALIASES[name] ?? [])];
    const value = names.map((each): unknown => given.get(each)).find((each) => each != null);
    const omitted = value === undefined || (value === '' && !required.includes(name));
    return omitted ? [] : [[name, unquote(value, property)] as const];
  });

  const parsed = v.safeParse(parameters, Object.fromEntries(mended));
  if (parsed.success) return parsed.output;

  const faults = parsed.issues.map(
    (issue) =>
      `${v.getDotPath(issue) ?? ''}: ${issue.input === undefined ? 'missing' : clip(issue.message, MAX_FAULT)}`,
  );
  const usage = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  throw new Error(`Bad arguments (${faults.join('; ')}). This tool takes: ${usage.join(', ')}.`);
}

function unquote(value: unknown, property: JsonSchema | boolean): unknown {
  if (typeof value !== 'string' || typeof property === 'boolean') return value;
  if (property.type === 'boolean' && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  const numeric = property.type === 'number' || property.type === 'integer';
  return numeric && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
}

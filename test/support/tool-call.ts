// One tool by itself, as if the gate had allowed its call. For tests of a tool's edges, and of its two phases.
import os from 'node:os';
import path from 'node:path';
import type { Plan, RunContext, Tool, ToolContext } from '../../src/core/agent/tool';

export function prepareCall(tool: Tool, args: unknown, context: Partial<ToolContext> = {}) {
  return tool.prepare(JSON.stringify(args), {
    signal: new AbortController().signal,
    model: { traits: () => ({ contextWindow: undefined, images: undefined }) },
    maxCharacters: 30_000,
    outputFolder: path.join(os.tmpdir(), `bread-output-${process.pid}`),
    stampsOf: () => [],
    authorize: async () => undefined,
    ...context,
  } as ToolContext);
}

export function runPlan(plan: Plan, overrides: Partial<RunContext> = {}) {
  return plan.run({ sandboxed: false, show: () => undefined, changed: async () => ({}), ...overrides });
}

export async function callTool(tool: Tool, args: unknown, context: Partial<ToolContext> = {}) {
  return runPlan(await prepareCall(tool, args, context));
}

export const toolNamed = (agent, name: string): Tool =>
  agent.tools(undefined).find(({ spec }) => spec.name === name);

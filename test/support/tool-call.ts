import os from 'node:os';
import path from 'node:path';
import type { Plan, RunContext, Tool, ToolContext } from '../../src/core/agent/tool';

export function toolContext(overrides: Partial<ToolContext> = {}): ToolContext {
  return {
    signal: new AbortController().signal,
    permissions: {
      trusted: true,
      readOnly: false,
      autoEdits: false,
      allowedCommands: [],
      blockedPrograms: [],
    },
    maxCharacters: 30_000,
    outputFolder: path.join(os.tmpdir(), `bread-output-${process.pid}`),
    lastSeen: () => undefined,
    ...overrides,
  };
}

export function runPlan(plan: Plan, overrides: Partial<RunContext> = {}) {
  return plan.run({ show: () => undefined, track: (change) => change(), ...overrides });
}

/** Prepares and runs a call, as if the gate had allowed it. */
export async function callTool(tool: Tool, args: unknown, context: Partial<ToolContext> = {}) {
  return runPlan(await tool.prepare(args, toolContext(context)));
}

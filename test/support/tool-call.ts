import os from 'node:os';
import path from 'node:path';
import type { Permissions } from '../../src/core/agent/action';
import type { Plan, RunContext, Tool, ToolContext } from '../../src/core/agent/tool';

export const defaultPermissions = (): Permissions => ({
  trusted: true,
  readOnly: false,
  autoEdits: false,
  allowedCommands: [],
  blockedPrograms: [],
});

export function prepareCall(tool: Tool, args: unknown, context: Partial<ToolContext> = {}) {
  return tool.prepare(JSON.stringify(args), {
    signal: new AbortController().signal,
    permissions: defaultPermissions(),
    maxCharacters: 30_000,
    outputFolder: path.join(os.tmpdir(), `bread-output-${process.pid}`),
    lastSeen: () => undefined,
    ...context,
  });
}

export function runPlan(plan: Plan, overrides: Partial<RunContext> = {}) {
  return plan.run({ show: () => undefined, track: (change) => change(), ...overrides });
}

/** Prepares and runs a call, as if the gate had allowed it. */
export async function callTool(tool: Tool, args: unknown, context: Partial<ToolContext> = {}) {
  return runPlan(await prepareCall(tool, args, context));
}

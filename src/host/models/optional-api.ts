// Parts of the language model API that forks lack, or that came after the oldest VS Code that Bread supports.
import * as vscode from 'vscode';

interface OptionalApi {
  lm?: Partial<typeof vscode.lm>;
  LanguageModelThinkingPart?: new (value: string) => vscode.LanguageModelTextPart;
  LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => { data: Uint8Array; mimeType: string };
}

export const optionalApi: OptionalApi = vscode;

/** The reasoning in a part of a message or a response; empty for any other part. */
export function reasoningOf(part: unknown): string {
  const { LanguageModelThinkingPart: ThinkingPart } = optionalApi;
  return ThinkingPart && part instanceof ThinkingPart ? [part.value].flat().join('') : '';
}

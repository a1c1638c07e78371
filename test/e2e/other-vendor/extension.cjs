const vscode = require('vscode');

const MODEL = {
  id: 'rye',
  name: 'Rye',
  family: 'rye',
  version: '1',
  maxInputTokens: 100_000,
  maxOutputTokens: 1000,
  capabilities: { toolCalling: true },
  isUserSelectable: true,
};

/** Lists the workspace, and then says what the tool returned. */
async function respond(_model, messages, _options, progress) {
  const result = messages.at(-1).content.find((part) => part instanceof vscode.LanguageModelToolResultPart);
  progress.report(
    result
      ? new vscode.LanguageModelTextPart(`Rye saw ${result.content[0].value.split('\n').join(' and ')}`)
      : new vscode.LanguageModelToolCallPart(`call${messages.length}`, 'list_dir', {}),
  );
}

exports.activate = () => {
  const changed = new vscode.EventEmitter();
  vscode.lm.registerLanguageModelChatProvider('other', {
    onDidChangeLanguageModelChatInformation: changed.event,
    provideLanguageModelChatInformation: () => [MODEL],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: async () => 1,
  });
  changed.fire();
};

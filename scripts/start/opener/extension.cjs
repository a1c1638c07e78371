// Bread Agent activates only on use, and an editor's command line cannot run a command. This does.
const vscode = require('vscode');

exports.activate = () => vscode.commands.executeCommand('bread.open');

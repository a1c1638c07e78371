import os from 'node:os';
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Ports } from '../core/create-agent';
import { selfTest } from '../core/self-test';
import { selfTestReport, summarise, type Finding } from '../core/self-test-report';
import type { ReadOnlyDocuments } from './read-only-documents';

export function registerSelfTest(
  extension: vscode.Extension<unknown>,
  ports: Ports,
  documents: ReadOnlyDocuments,
): vscode.Disposable {
  return vscode.commands.registerCommand('bread.selfTest', async () => {
    const findings = (await isAgreed()) && (await runWithProgress(ports));
    if (!findings) return;

    const report = selfTestReport(describeMachine(extension), findings, ports);
    await vscode.window.showTextDocument(documents.uri(`${l10n.t('Bread Agent Self-Test')}.md`, report));
    void offerCopy(findings, report);
  });
}

async function isAgreed(): Promise<boolean> {
  const run = l10n.t('Run');
  const detail = l10n.t(
    'It runs four fixed commands and changes a few files, in a temporary folder. Then it sends one small request to your model, which your provider may charge for. Your own files are neither changed nor sent.',
  );
  const question = l10n.t('Try Bread Agent on this machine?');
  return (await vscode.window.showInformationMessage(question, { modal: true, detail }, run)) === run;
}

/** Undefined if the user cancels. */
async function runWithProgress(ports: Ports): Promise<Finding[] | undefined> {
  const location = vscode.ProgressLocation.Notification;
  const options = { location, title: l10n.t('Bread Agent Self-Test'), cancellable: true };

  return vscode.window.withProgress(options, async (progress, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());

    const findings: Finding[] = [];
    for await (const finding of selfTest(ports, cancelled.signal)) {
      findings.push(finding);
      progress.report({ message: summarise(findings) });
    }
    return cancelled.signal.aborted ? undefined : findings;
  });
}

function describeMachine(extension: vscode.Extension<unknown>): string {
  const { version } = extension.packageJSON as { version: string };
  const { appName, remoteName, language } = vscode.env;
  return [
    `Bread Agent ${version}`,
    `${appName} ${vscode.version} (${language}${remoteName ? ', remote' : ''})`,
    `Node ${process.versions.node}`,
    `${os.type()} ${os.release()} ${process.arch}`,
  ].join(', ');
}

async function offerCopy(findings: Finding[], report: string): Promise<void> {
  const copy = l10n.t('Copy Report');
  const show = findings.some(({ status }) => status === 'failed')
    ? 'showWarningMessage'
    : 'showInformationMessage';
  if ((await vscode.window[show](summarise(findings), copy)) === copy)
    await vscode.env.clipboard.writeText(report);
}

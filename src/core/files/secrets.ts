// The files that always ask, by their names.
import picomatch from 'picomatch';
import { comparable } from './paths';

/** Files that may hold keys or passwords. Letter case is ignored. */
export const SECRET_GLOBS = [
  '.env',
  '.env.*',
  '.env-*',
  '.env_*',
  '*.env',
  '.envrc',
  '.npmrc',
  '.netrc',
  '_netrc',
  '.pypirc',
  '.pgpass',
  '.git-credentials',
  'id_{rsa,dsa,ecdsa,ed25519}',
  'id_{rsa,dsa,ecdsa,ed25519}[._-]*',
  '*.{pem,key,p8,p12,pfx,ppk,jks,keystore}',
  '**/.{ssh,gnupg}',
  '**/.{ssh,gnupg}/**',
  '**/.aws/credentials',
  '**/.docker/config.json',
  '**/.kube/config',
];

/** Examples and public keys, which are made to be shared. */
const SHARED_GLOBS = ['*.{example,sample,template,dist,pub}', '{example,sample,template}.env'];

/** What git, the editor, a shell or an agent obeys without anyone running it. */
const CONFIGURING_GLOBS = [
  '.{git,vscode,devcontainer,husky,githooks,cursor,claude,agents}/**',
  '.github/{workflows,skills,prompts}/**',
  '.github/copilot-instructions.md',
  '{agents.md,claude.md,.mcp.json,*.code-workspace,.devcontainer.json,.gitconfig,.gitmodules,.envrc}',
  '{.pre-commit-config.yaml,.gitlab-ci.yml,.bashrc,.bash_profile,.zshrc,.zshenv,.profile}',
];

const secret = atAnyDepth(SECRET_GLOBS);
const shared = atAnyDepth(SHARED_GLOBS);
const configuring = atAnyDepth(CONFIGURING_GLOBS);

/** Judges by the name alone, which may be absolute or relative. `Workspace.resolve` also follows links. */
export function isSecret(path: string): boolean {
  return secret(path) && !shared(path);
}

/** True of such a folder itself, and of all that is in it. */
export function configures(path: string): boolean {
  return configuring(path);
}

function atAnyDepth(globs: string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => (glob.startsWith('**/') ? glob : `**/${glob}`));
  let matches: picomatch.Matcher | undefined;
  // No wildcard matches a line break, or the empty name that is left of `..`.
  return (path) =>
    (matches ??= picomatch(patterns, { dot: true }))(
      comparable(path)
        .replace(/[\n\r\u2028\u2029]/g, '_')
        .replace(/\/+/g, '/'),
    );
}

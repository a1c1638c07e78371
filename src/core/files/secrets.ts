import { globToRegExp } from './glob';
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

const secret = globToRegExp(...SECRET_GLOBS);
const shared = globToRegExp(...SHARED_GLOBS);

/** Judges by the name alone, which may be absolute or relative. `Workspace.resolve` also follows links. */
export function isSecret(path: string): boolean {
  const name = comparable(path);
  return secret.test(name) && !shared.test(name);
}

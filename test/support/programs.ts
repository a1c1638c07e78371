// Paths of real programs for tests. The first call on a machine may fetch one, so allow it time.
export { powershell, ripgrep } from '../../scripts/lib/programs.mjs';

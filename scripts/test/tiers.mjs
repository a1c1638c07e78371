// What `npm test` runs, in order, and how its arguments choose from that.

/** Each check is a program in node_modules with its arguments, and counts as one test. */
export const CHECKS = {
  format: [['prettier', '--check', '--log-level', 'warn', '.']],
  lint: [['eslint', '--max-warnings', '0', '.']],
  types: [
    ['typescript', '--project', '.'],
    ['typescript', '--project', 'src/webview'],
  ],
  unused: [['knip']],
  duplicates: [['jscpd']],
};

/** The projects of vitest.config.mjs, each named after its folder in test/. */
const SUITES = ['unit', 'host', 'e2e'];

const TIERS = [...Object.keys(CHECKS), ...SUITES];

/** Arguments are names of tiers, or paths under test/. The result has the tiers to run, each with its paths. */
export function chooseTiers(args) {
  const paths = args.filter((arg) => !TIERS.includes(arg)).map((arg) => arg.replaceAll('\\', '/'));
  const suiteOf = (file) => SUITES.find((suite) => new RegExp(`^(\\./)?test/${suite}(/|$)`).test(file));

  const unknown = paths.find((file) => !suiteOf(file));
  if (unknown) throw new Error(`"${unknown}" is neither a tier (${TIERS.join(', ')}) nor a path in one.`);

  return TIERS.map((name) => ({ name, paths: paths.filter((file) => suiteOf(file) === name) })).filter(
    ({ name, paths }) => args.length === 0 || args.includes(name) || paths.length > 0,
  );
}

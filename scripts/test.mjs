// Installs what is missing, builds, and runs the tests. Usage: npm test [-- PART_OF_A_PATH...]
// A test file names what it needs: NAME.fleet.test.ts, NAME.ansible.test.ts, and so on.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  build,
  canRunFleet,
  condaPrograms,
  installDebianPackages,
  installPackages,
  provide,
  referenceAnsible,
  root,
} from './prepare.mjs';

const debianPackages = [
  'openssh-client',
  'iproute2',
  'busybox',
  'procps',
  'chromium',
  'zip',
  'unzip',
  'acl',
  'curl',
  'wget',
  'python3-ansible-runner',
  'rsync',
];

installPackages();
build();
if (canRunFleet) installDebianPackages(debianPackages);

const cfnLint = condaPrograms('cfn-lint-1.47.1', ['python=3.12', 'cfn-lint=1.47.1']);
const sessionManager = condaPrograms('session-manager-1.2.398', [
  'aws-session-manager-plugin=1.2.398.0',
  'awscli=2.36.47',
]);
const molecule = condaPrograms('molecule-25.12.0', ['python=3.12', 'molecule=25.12.0', 'ansible-core=2.20.3']);
const needs = [
  { tag: 'molecule', what: 'micromamba, to install Molecule', isMet: molecule !== undefined },
  { tag: 'ssm', what: "micromamba, to install AWS's session-manager-plugin", isMet: sessionManager !== undefined },
  { tag: 'cfn-lint', what: 'micromamba, to install cfn-lint', isMet: cfnLint !== undefined },
  { tag: 'fleet', what: 'root on Debian', isMet: canRunFleet },
  { tag: 'ansible', what: 'Ansible 2.20 on PATH, or micromamba to install it', isMet: provide(referenceAnsible) },
  { tag: 'rsync', what: 'rsync on PATH', isMet: spawnSync('rsync', ['--version']).status === 0 },
  { tag: 'browser', what: 'chromium on PATH', isMet: spawnSync('chromium', ['--version']).status === 0 },
];
const filters = process.argv.slice(2);
const all = readdirSync(join(root, 'test'), { recursive: true })
  .filter((file) => file.endsWith('.test.ts'))
  .map((file) => join('test', file))
  .filter((file) => filters.length === 0 || filters.some((part) => file.includes(part)));
const unmet = (file) => needs.find(({ tag, isMet }) => !isMet && file.includes(`.${tag}.`));
const files = all.filter((file) => !unmet(file));
const leftOut = all.filter(unmet);

function passes() {
  const args = ['--import', 'tsx', '--test', '--test-reporter=spec', '--test-concurrency=3', ...files];
  const env = {
    ...process.env,
    MOLECULE_PROGRAMS: molecule,
    CFN_LINT_PYTHON: cfnLint && join(cfnLint, 'python'),
    SESSION_MANAGER_PROGRAMS: sessionManager,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
  };
  return spawnSync(process.execPath, args, { cwd: root, stdio: ['ignore', 'inherit', 'inherit'], env }).status === 0;
}

// Without files, Node would run every script under test/.
const hasPassed = files.length > 0 && passes();
if (all.length === 0) console.error(`No test has "${filters.join('" or "')}" in its path.`);
for (const file of leftOut) console.log(`Left out ${file}: it needs ${unmet(file).what}.`);
process.exitCode = hasPassed && !(process.env.CI && leftOut.length > 0) ? 0 : 1;

// Lints the shell and Python programs under shared/, and installs the linters if they are missing.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { canRunFleet, installDebianPackages, provide, root, run } from './prepare.mjs';

const linters = [
  { extension: '.sh', program: 'shellcheck', version: /version: 0\.(9|1\d)\./, conda: 'shellcheck=0.11.0' },
  { extension: '.py', program: 'pyflakes', version: /^3\./, conda: 'pyflakes=3.4.0', debian: 'pyflakes3' },
];

/** The linter's command: from PATH, conda-forge or Debian. */
function install({ program, version, conda, debian = program }) {
  if (provide({ name: conda.replace('=', '-'), program, version, packages: [conda] })) return program;
  if (!canRunFleet) throw new Error(`Install ${program}, or micromamba so that it can be installed for you.`);
  installDebianPackages([debian]);
  return debian;
}

const files = readdirSync(join(root, 'shared'), { recursive: true }).map((file) => join('shared', file));
for (const linter of linters) {
  const programs = files.filter((file) => file.endsWith(linter.extension));
  run(install(linter), programs);
}

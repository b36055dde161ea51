import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { sh } from '../../../shared/transport/script.ts';
import { localTarget } from '../../support/local-target.ts';
import { runModule } from '../../support/module-context.ts';

const bin = mkdtempSync(join(tmpdir(), 'drover-dnf5-'));
const { target: local, close } = await localTarget();
after(close);
after(() => rmSync(bin, { recursive: true }));

// Debian has no dnf 5. This one refuses as it does, and installs only if the repository that it has is disabled.
const dnf5 = `#!/bin/sh
case $* in *=epel*) echo 'No matching repositories for epel*, rpm.fusion. Add "--help" for more information.' >&2; exit 2;; esac
case $* in *rpm.fusion*) exit 3;; *--setopt=base.enabled=0*) ;; *) exit 3;; esac
case $1 in -y) printf 'a\\t(none)\\t1\\t1\\tnoarch\\n' >${bin}/rows;; *) printf 'Installing:\\n a noarch 1-1 extra 5 k\\n';; esac`;
writeFileSync(join(bin, 'dnf5'), dnf5, { mode: 0o755 });
writeFileSync(
  join(bin, 'rpm'),
  `#!/bin/sh\ncase $* in *' -a') cat ${bin}/rows;; *) echo 'no package provides a'; exit 1;; esac`,
  { mode: 0o755 },
);
const wrap = (script) => sh`PATH=${bin}:$PATH\n${script}`;
const target = { read: (script) => local.read(wrap(script)), change: (script) => local.change(wrap(script)) };

for (const checkMode of [true, false]) {
  test(`dnf 5 passes over repositories that the host lacks${checkMode ? ' in check mode' : ''}`, async () => {
    writeFileSync(join(bin, 'rows'), '');
    const args = { name: 'a', disablerepo: 'base,epel*', enablerepo: 'rpm.fusion' };
    const { changed, results, msg } = await runModule('dnf5', args, { target, checkMode });
    assert.deepEqual({ changed, results }, { changed: true, results: ['Installed: a-1-1.noarch'] }, msg);
  });
}

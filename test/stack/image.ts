// What a function finds on its PATH. Lambda's Node image is the minimal container of Amazon Linux 2023, which has no
// Python, rsync, ssh, git, tar, gzip, find, cmp, ps or sudo.
import { copyFileSync, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** By the image's packages, without those for managing packages. */
const programs = Object.values({
  bash: 'bash',
  'coreutils-single': `[ arch b2sum base32 base64 basename basenc cat chcon chgrp chmod chown cksum comm cp csplit cut date
    dd df dir dircolors dirname du echo env expand expr factor false fmt fold groups head hostid id install join link ln
    logname ls md5sum mkdir mkfifo mknod mktemp mv nice nl nohup nproc numfmt od paste pathchk pinky pr printenv printf
    ptx pwd readlink realpath rm rmdir runcon seq sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf sleep sort
    split stat stdbuf stty sum sync tac tail tee test timeout touch tr true truncate tsort tty uname unexpand uniq unlink
    users vdir wc who whoami yes`,
  'curl-minimal': 'curl',
  gawk: 'awk gawk',
  'glibc-common': 'getconf getent iconv ldd locale',
  'gnupg2-minimal': 'gpg',
  grep: 'grep egrep fgrep',
  sed: 'sed',
  // Lambda lacks it, and Drover never calls it. Checks that look around inside a function do.
  findutils: 'xargs',
}).flatMap((names) => names.split(/\s+/));

const systemFolder = '/usr/bin';
const nodeFolder = dirname(realpathSync(process.execPath));

/** Lambda's, with this machine's Node. */
export const functionPath = [...new Set([nodeFolder, '/usr/local/bin', systemFolder, '/bin', '/opt/bin'])].join(':');

export interface Image {
  /** Takes the place of /usr/bin. That must come last, since `mount` is in there. */
  readonly programs: string;
  /** The arguments of each `mount` that hides other programs or adds the layer. */
  readonly mounts: readonly (readonly string[])[];
}

/** Copies the programs into `folder`. */
export function installImage(folder: string, layer: string | undefined): Image {
  const [system, node] = [join(folder, 'bin'), join(folder, nodeFolder === systemFolder ? 'bin' : 'node')];
  for (const each of [system, node]) mkdirSync(each, { recursive: true });
  for (const name of programs.filter((each) => existsSync(join(systemFolder, each))))
    copyFileSync(join(systemFolder, name), join(system, name));
  copyFileSync('/bin/bash', join(system, 'sh'));
  writeFileSync(join(node, 'node'), '');

  // A run brings its caller's PATH along, and on Lambda those folders do not exist.
  const searched = `${process.env.PATH}:${functionPath}:/usr/sbin:/usr/local/sbin`.split(':');
  const others = searched
    .filter((path) => /^\/.*\/s?bin\/?$/.test(path) && statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .map((path) => realpathSync(path))
    .filter((path) => ![systemFolder, nodeFolder, '/bin'].includes(path));
  const mounts = [
    ...(layer ? [['--bind', layer, '/opt']] : []),
    ['--bind', process.execPath, join(node, 'node')],
    ...[...new Set(others)]
      .filter((path) => !(layer && path.startsWith('/opt/')))
      .map((path) => ['-t', 'tmpfs', 'none', path]),
    ...(node === system ? [] : [['--rbind', node, nodeFolder]]),
  ];
  return { programs: system, mounts };
}

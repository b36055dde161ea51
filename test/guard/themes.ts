// What plays are made of. A move is a module and a function that gives the arguments for one task or loop item.
// Few names come round again and again, so that steps bear on each other. fixtures/prepare.sh makes what exists at first.

const inTree = (names) => names.map((name) => `/srv/g/${name}`);
/** `l` is a link to `a`. `b/hard` and `b/soft` are `a/one`, and `b/loose` leads to `a/new`. */
const fileNames = inTree([
  'a/one',
  'a/two',
  'a/new',
  'l/one',
  'l/new',
  'b/one',
  'b/new',
  'b/hard',
  'b/soft',
  'b/loose',
]);
const folderNames = inTree(['a', 'b', 'c', 'c/sub', 'l/sub', 'a/sub/deep', 'b/sub']);
const keys = [1, 2, 3].map((n) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${String(n).repeat(43)}`);
const loginState = 'umask; id; echo "$HOME $PWD $MARK $SOURCED"; ulimit -n';
const profiles = ['/home/ops/.bashrc', '/home/app/.profile', '/root/.profile', '/etc/profile', '/srv/sourced.sh'];

export const root = { become: true };
export const asApp = { become: true, become_user: 'app' };
export const withLogin = (identity) => ({ ...identity, become_flags: '-i' });

/** Moves have `needsRoot` if they could only fail without it, and `looks` show what the moves have done. */
export function themesOf(dice) {
  const one = (...choices) => dice.pick(choices);
  const maybe = (probability, ...choices) => (dice.chance(probability) ? dice.pick(choices) : undefined);
  const some = (count, choices) => Array.from({ length: count }, () => dice.pick(choices));
  const folders = some(3, folderNames);
  const files = [...some(4, fileNames), `${folders[0]}/new`];
  const folder = () => dice.pick(folders);
  const file = () => dice.pick(dice.chance(0.05) ? folders : files);
  const path = () => one(file, file, folder)();
  const key = () => `k${dice.between(1, 3)}`;
  const value = () => one('old', 'new', 'longer');
  const ownership = () => ({ owner: maybe(0.15, 'app', 'ops', 'root'), group: maybe(0.15, 'app', 'ops', 'staff2') });
  const ofFile = () => ({ mode: maybe(0.35, '0600', '0644', '0666', '0444', 'g+w', 'u+x', '4755'), ...ownership() });
  const ofFolder = () => ({ mode: maybe(0.5, '0755', '0700', '0777', '2775', '0555', 'o-rx'), ...ownership() });
  const presence = (absent = 0.25) => (dice.chance(absent) ? 'absent' : 'present');
  const account = () => one('ann', 'ann', 'bob', 'app');
  const group = () => one('crew', 'staff2', 'staff2', 'ann');

  const move = (module, args) => ({ module, args });
  const asRoot = (module, args) => ({ module, args, needsRoot: true });
  const shell = (command) => move('shell', () => ({ cmd: command() }));

  const copy = move('copy', () => ({
    dest: file(),
    content: `${key()}=${value()}\n`,
    force: maybe(0.15, false),
    follow: maybe(0.2, true),
    backup: maybe(0.05, true),
    validate: maybe(0.08, `test %s -a -e ${file()}`),
    ...ofFile(),
  }));
  const makeFolder = () => ({ path: folder(), state: 'directory', ...ofFolder() });
  const link = () => ({
    path: one(file, path)(),
    src: path(),
    state: one('link', 'link', 'hard'),
    force: maybe(0.6, true),
  });
  const entries = [
    makeFolder,
    makeFolder,
    link,
    () => ({ path: path(), state: 'absent' }),
    () => ({ path: file(), state: 'touch', ...ofFile() }),
    () => ({ path: file(), mode: one('0600', '0664', 'a+x'), follow: maybe(0.2, false), ...ownership() }),
    () => ({ ...makeFolder(), recurse: maybe(0.5, true) }),
  ];
  const entry = move('file', () => dice.pick(entries)());
  const line = move('lineinfile', () => {
    const name = key();
    const state = presence();
    const create = maybe(0.7, true);
    return {
      path: file(),
      line: `${name}=${value()}`,
      regexp: maybe(0.6, `^${name}=`),
      state,
      create,
      mode: maybe(0.1, '0640'),
    };
  });
  const stat = move('stat', () => ({ path: path(), follow: maybe(0.4, true), get_mime: false, get_attributes: false }));
  const lookAtFiles = [
    stat,
    move('slurp', () => ({ src: file() })),
    shell(() => `stat -c '%A %U %G %N' ${path()} ${path()}; cat ${file()}`),
  ];
  const lookAtLogin = shell(() => loginState);
  const newFile = move('copy', () => ({ dest: `/srv/g/${one('a', 'b')}/${one('x', 'y', 'z')}`, content: value() }));
  const newFolder = move('file', () => ({ path: `/srv/g/${one('a', 'b')}/${one('p', 'q')}`, state: 'directory' }));
  const setting = () => one('umask 077', 'umask 027', `export MARK=${value()}`, 'ulimit -n 512', 'cd /srv');

  const spot = (...names) => `/srv/g/${one('a', 'a', 'b', 'l')}/${one(...names)}`;
  const usualMode = () => maybe(0.4, '0644', '0755');

  return {
    // Items that seldom fail, so that they are joined.
    runs: {
      moves: [
        move('copy', () => ({ dest: spot('one', 'x', 'y', 'z'), content: `k1=${value()}\n`, mode: usualMode() })),
        move('lineinfile', () => ({ path: spot('one', 'one', 'two'), line: `${key()}=${value()}`, create: true })),
        move('file', () =>
          one(
            { path: spot('p', 'q', 'p/r'), state: 'directory', mode: usualMode() },
            { path: spot('x', 'y'), src: spot('one', 'p'), state: 'link', force: true },
            { path: spot('one', 'two', 'x'), state: 'absent' },
          ),
        ),
      ],
      looks: [stat],
    },
    files: {
      moves: [
        copy,
        copy,
        entry,
        entry,
        entry,
        move('file', makeFolder),
        move('file', link),
        move('copy', () => ({ src: file(), dest: file(), remote_src: true })),
        move('template', () => ({ src: 'value.j2', dest: file(), ...ofFile() })),
        shell(() =>
          one(
            `mv ${path()} ${path()}`,
            `rm -rf ${path()}`,
            `echo ${key()}=sh >>${file()}`,
            `setfacl -dm u:app:rwx ${folder()}`,
          ),
        ),
        move('command', () => ({ cmd: `touch ${file()}`, [one('creates', 'removes')]: file() })),
      ],
      looks: lookAtFiles,
    },
    edits: {
      moves: [
        line,
        line,
        line,
        copy,
        move('blockinfile', () => ({
          path: file(),
          block: value(),
          marker: `# {mark} ${key()}`,
          create: true,
          state: presence(),
        })),
        move('replace', () => ({ path: file(), regexp: value(), replace: value() })),
        move('community.general.ini_file', () => ({
          path: file(),
          section: one('s', 't'),
          option: key(),
          value: value(),
          state: presence(),
        })),
      ],
      looks: lookAtFiles,
    },
    accounts: {
      moves: [
        asRoot('group', () => ({ name: group(), state: presence(), gid: maybe(0.3, 1700, 1701) })),
        asRoot('user', () => ({
          name: account(),
          state: presence(),
          uid: maybe(0.3, 1800, 1801),
          group: maybe(0.2, group()),
          remove: maybe(0.3, true),
        })),
        asRoot('user', () => ({ name: one('app', 'ops', 'ann'), groups: group(), append: maybe(0.6, true) })),
        asRoot('user', () => ({
          name: account(),
          home: one('/home/moved', '/srv/g/a/home'),
          move_home: true,
          shell: maybe(0.3, '/bin/sh'),
        })),
        asRoot('file', () => ({ ...makeFolder(), owner: one('app', 'ann'), group: maybe(0.3, group()) })),
        move('file', () => ({ path: `~${one('', 'app')}/${one('p', 'q')}`, state: 'directory' })),
        asRoot('lineinfile', () =>
          one(
            { path: '/etc/group', regexp: '^staff2:', line: `staff2:x:${one(1600, 1601)}:${one('app', 'ops')}` },
            { path: spot('one'), line: key(), group: 'staff2' },
          ),
        ),
      ],
      looks: [
        lookAtLogin,
        lookAtLogin,
        stat,
        shell(() => `id ${account()}`),
        move('getent', () => ({ database: 'passwd', key: account() })),
      ],
    },
    profiles: {
      moves: [
        asRoot('lineinfile', () => ({ path: dice.pick(profiles), line: setting(), insertbefore: 'BOF' })),
        asRoot('lineinfile', () => ({ path: dice.pick(profiles), line: setting(), insertbefore: 'BOF' })),
        asRoot('copy', () => ({ dest: `/etc/profile.d/${one('x', 'y')}.sh`, content: `${setting()}\n` })),
        asRoot('shell', () => ({ cmd: `sed -i '1i ${setting()}' ${dice.pick(profiles)}` })),
        asRoot('lineinfile', () => ({
          path: '/etc/environment',
          regexp: '^MARK=',
          line: `MARK=${value()}`,
          create: true,
        })),
        asRoot('copy', () => ({
          dest: '/etc/sudoers.d/more',
          content: `Defaults ${one('umask=0077', 'umask=0027', 'env_keep+=MARK')}\n`,
          mode: '0440',
        })),
        asRoot('lineinfile', () => ({
          path: '/etc/pam.d/common-session',
          regexp: 'pam_umask',
          line: `session optional pam_umask.so umask=${one('027', '077')}`,
        })),
        asRoot('copy', () => ({
          dest: '/etc/security/limits.d/more.conf',
          content: `${one('ops', 'app', 'root')} soft nofile 700\n`,
        })),
        shell(() => `${loginState}; echo '${setting()}' >>/srv/sourced.sh`),
        move('copy', () => ({
          dest: one('/srv/g/a/x', '/srv/g/a/y', '~/.bashrc', '~/.profile'),
          content: `${setting()}\n`,
        })),
        asRoot('copy', () =>
          one(
            { dest: '/etc/sudoers.d/more', content: 'Defaults umask=0077\n', mode: '0440' },
            { dest: dice.pick(profiles), content: 'umask 027\n' },
            newFile.args(),
            newFile.args(),
          ),
        ),
      ],
      looks: [lookAtLogin, lookAtLogin, newFile, newFolder],
    },
    mounts: {
      moves: [
        asRoot('ansible.posix.mount', () => ({
          path: one(folder(), folder(), '/var/tmp'),
          ...one(
            { src: 'tmpfs', fstype: 'tmpfs', opts: one('size=1m', 'size=2m,noexec', 'ro') },
            { src: '/srv/g/a', fstype: 'none', opts: 'bind' },
          ),
          state: one('mounted', 'mounted', 'mounted', 'unmounted', 'absent', 'present'),
        })),
        asRoot('shell', () => ({
          cmd: `${one('mount -t tmpfs tmpfs', 'mount --bind /srv/g/a', 'umount')} ${one(folder(), '/var/tmp')}`,
        })),
        copy,
        entry,
      ],
      looks: lookAtFiles,
    },
    tables: {
      moves: [
        move('cron', () => ({ name: key(), job: `echo ${value()}`, minute: maybe(0.3, '5', '61'), state: presence() })),
        asRoot('cron', () => ({
          name: key(),
          job: value(),
          env: maybe(0.3, true),
          user: one('app', 'app', 'ops'),
          state: presence(),
        })),
        asRoot('cron', () => ({
          name: key(),
          job: value(),
          user: 'app',
          cron_file: one('x', 'x', '/etc/cron.d/x', 'y'),
          state: presence(),
        })),
        asRoot('ansible.posix.authorized_key', () => ({
          user: one('app', 'app', 'root'),
          key: dice.pick(keys),
          comment: maybe(0.3, value()),
          exclusive: maybe(0.15, true),
          state: presence(),
          ...maybe(0.3, { path: file(), manage_dir: false, follow: dice.chance(0.5) }),
        })),
        move('known_hosts', () => {
          const name = one('left', 'right');
          return {
            name,
            key: `${name} ${dice.pick(keys)}`,
            path: one('/srv/g/a/hosts', '/srv/g/l/hosts'),
            state: presence(),
          };
        }),
      ],
      looks: [shell(() => 'crontab -l; cat ~app/.ssh/authorized_keys /etc/cron.d/x')],
    },
    packages: {
      moves: [
        asRoot('apt', () => ({
          name: one('chooser', 'right', 'left', 'app', 'core', 'alpha', 'alpha=1.0'),
          state: presence(0.15),
        })),
        asRoot('package', () => ({
          name: one('chooser', 'right', 'app', 'core', 'faulty', 'nothing'),
          state: 'present',
        })),
        asRoot('dpkg_selections', () => ({ name: one('core', 'cron', 'cron'), selection: one('hold', 'install') })),
      ],
      looks: [shell(() => 'dpkg-query -W left right core alpha')],
    },
  };
}

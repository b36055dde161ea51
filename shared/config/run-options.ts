// Every option of a run, once. The CLI's flags, the library's options, a trigger's settings and what `retry` repeats
// all come from these tables. They import nothing, so that the library's types and the construct can share them.

interface Kinds {
  flag: boolean;
  /** Not empty: an empty `limit` would select everything, and an empty `stack` this machine. */
  name: string;
  text: string;
  /** The flag may be repeated. */
  names: readonly string[];
  /** As `names`, and each may hold several, with commas between them. */
  commaList: readonly string[];
  count: number;
  seconds: number;
  /** How often the flag is given. */
  level: number;
}

export interface OptionSpec {
  readonly kind: keyof Kinds;
  /** Its long name, in camel case and without "no-", is the option's. */
  readonly flag: string;
  readonly alias?: string;
  readonly help: string;
  /** The only names that it takes. */
  readonly choices?: readonly string[];
  /** The smallest count, or the fewest entries of a list. */
  readonly least?: number;
  /** The setting of `ansible.cfg` that it overrides. */
  readonly setting?: string;
  /** Who takes it besides the CLI. Default: the library. A trigger's options are the library's too. */
  readonly for?: 'cliOnly' | 'triggers';
  /** The history does not keep its value, which may be a secret, or has no meaning for a retry. */
  readonly history?: 'withheld' | 'dropped';
  /** A second flag is refused, where it would usually replace the first. */
  readonly isSingle?: boolean;
}

export type OptionTable = Readonly<Record<string, OptionSpec>>;

type ValueOf<Spec extends OptionSpec> = Spec extends { choices: readonly (infer Choice)[] }
  ? Choice
  : Kinds[Spec['kind']];

export type OptionValues<Table extends OptionTable> = {
  readonly [Name in keyof Table]?: ValueOf<Table[Name]> | undefined;
};

type Marked<Table extends OptionTable, Mark> = {
  [Name in keyof Table]: Table[Name] extends { for: Mark } ? Name : never;
}[keyof Table];

export type LibraryValues<Table extends OptionTable> = Omit<OptionValues<Table>, Marked<Table, 'cliOnly'>>;
export type TriggerValues<Table extends OptionTable> = Pick<OptionValues<Table>, Marked<Table, 'triggers'>>;

export const vaultOptions = {
  vaultId: { kind: 'names', flag: '--vault-id <[id@]source>', help: 'a vault password: a file, a script or "prompt"' },
  vaultPasswordFile: {
    kind: 'names',
    flag: '--vault-password-file <file>',
    alias: '--vault-pass-file <file>',
    help: 'a file or script that gives a vault password',
    for: 'cliOnly',
  },
  askVaultPass: {
    kind: 'flag',
    flag: '-J, --ask-vault-pass',
    alias: '--ask-vault-password',
    help: 'ask for the vault password',
    for: 'cliOnly',
  },
  verbose: { kind: 'level', flag: '-v, --verbose', help: 'show more; repeat for more still', for: 'cliOnly' },
} as const satisfies OptionTable;

export const inventoryOptions = {
  inventory: {
    kind: 'names',
    least: 1,
    flag: '-i, --inventory <source>',
    alias: '--inventory-file <source>',
    help: 'an inventory file, folder or script, or hosts with commas',
    for: 'triggers',
  },
  limit: {
    kind: 'name',
    flag: '-l, --limit <pattern>',
    help: 'only the hosts that also match this pattern, or are listed in @FILE',
    for: 'triggers',
  },
  extraVars: {
    kind: 'names',
    flag: '-e, --extra-vars <variables>',
    help: 'variables as key=value, YAML or JSON, or @FILE',
    for: 'cliOnly',
    history: 'withheld',
  },
  ...vaultOptions,
} as const satisfies OptionTable;

export const stackOptions = {
  stack: {
    kind: 'name',
    flag: '--stack <name>',
    help: 'use this deployed stack (default: $DROVER_STACK, else this machine)',
    history: 'dropped',
  },
} as const satisfies OptionTable;

/** Those of every command that reaches hosts. */
export const runOptions = {
  ...inventoryOptions,
  ...stackOptions,
  check: {
    kind: 'flag',
    flag: '-C, --check',
    help: 'change nothing; say what would change',
    setting: 'checkMode',
    for: 'triggers',
  },
  diff: { kind: 'flag', flag: '-D, --diff', help: 'show how files change', setting: 'diffMode', for: 'triggers' },
  forks: {
    kind: 'count',
    least: 1,
    flag: '-f, --forks <count>',
    help: 'at most this many hosts at once (default: all)',
    setting: 'forks',
    for: 'triggers',
  },
  flushCache: {
    kind: 'flag',
    flag: '--flush-cache',
    help: 'forget the cached facts of all hosts first',
    history: 'dropped',
  },
  modulePath: { kind: 'names', flag: '-M, --module-path <folders>', help: 'look for modules here first' },
  connection: { kind: 'name', flag: '-c, --connection <kind>', help: 'ssh or local', setting: 'connection' },
  user: { kind: 'name', flag: '-u, --user <name>', help: 'log in as this user', setting: 'remoteUser' },
  privateKey: { kind: 'name', flag: '--private-key <file>', alias: '--key-file <file>', help: 'log in with this key' },
  timeout: {
    kind: 'count',
    least: 1,
    flag: '-T, --timeout <seconds>',
    help: 'how long to wait for a connection',
    setting: 'timeout',
  },
  wait: {
    kind: 'seconds',
    flag: '--wait <duration>',
    help: 'keep trying hosts that are still booting, such as for 5m',
  },
  lock: {
    kind: 'flag',
    flag: '--no-lock',
    help: 'neither take nor heed the locks that keep two runs off one host',
    for: 'triggers',
  },
  lockTimeout: {
    kind: 'seconds',
    flag: '--lock-timeout <duration>',
    help: 'fail a host that another run holds for this long (default: 5m)',
    for: 'triggers',
  },
  sshCommonArgs: {
    kind: 'text',
    flag: '--ssh-common-args <arguments>',
    help: "ssh's arguments, such as -J or -F",
    setting: 'sshCommonArgs',
    history: 'withheld',
  },
  sshExtraArgs: {
    kind: 'text',
    flag: '--ssh-extra-args <arguments>',
    help: 'further arguments of ssh',
    setting: 'sshExtraArgs',
    history: 'withheld',
  },
  askPass: {
    kind: 'flag',
    flag: '-k, --ask-pass',
    help: 'ask for the login password',
    setting: 'askPass',
    for: 'cliOnly',
  },
  connectionPasswordFile: {
    kind: 'name',
    flag: '--connection-password-file <file>',
    alias: '--conn-pass-file <file>',
    help: 'a file or script that gives the login password',
    setting: 'connectionPasswordFile',
    for: 'cliOnly',
  },
  become: { kind: 'flag', flag: '-b, --become', help: 'run tasks as another user', setting: 'become', for: 'triggers' },
  becomeUser: { kind: 'name', flag: '--become-user <name>', help: 'that user (default: root)', setting: 'becomeUser' },
  becomeMethod: { kind: 'name', flag: '--become-method <name>', help: 'sudo, su or doas', setting: 'becomeMethod' },
  askBecomePass: {
    kind: 'flag',
    flag: '-K, --ask-become-pass',
    help: 'ask for the password of sudo or su',
    setting: 'becomeAskPass',
    for: 'cliOnly',
  },
  becomePasswordFile: {
    kind: 'name',
    flag: '--become-password-file <file>',
    alias: '--become-pass-file <file>',
    help: 'a file or script that gives that password',
    setting: 'becomePasswordFile',
    for: 'cliOnly',
  },
} as const satisfies OptionTable;

const tagOptions = {
  tags: {
    kind: 'commaList',
    least: 1,
    flag: '-t, --tags <tags>',
    help: 'only what has one of these tags',
    for: 'triggers',
  },
  skipTags: { kind: 'commaList', flag: '--skip-tags <tags>', help: 'not what has one of these tags', for: 'triggers' },
} as const satisfies OptionTable;

export const liveOptions = {
  live: { kind: 'flag', flag: '--live', help: "show running commands' lines as they come", history: 'dropped' },
} as const satisfies OptionTable;

/** Those that say how a manifest is compiled. */
export const compilerOptions = {
  modulepath: {
    kind: 'names',
    flag: '--modulepath <folders>',
    help: 'folders of modules, with colons between them',
    for: 'triggers',
  },
  enc: { kind: 'name', flag: '--enc <program>', help: 'an external node classifier', for: 'triggers' },
  hieraConfig: {
    kind: 'name',
    flag: '--hiera-config <file>',
    help: "Hiera's global hiera.yaml, of version 5",
    for: 'triggers',
  },
  environment: {
    kind: 'name',
    flag: '--environment <name>',
    help: "the environment's name (default: production)",
    for: 'triggers',
  },
} as const satisfies OptionTable;

/** Those of `runOptions` that would do nothing for a command, and which it therefore does not take. */
export const idleOptions = {
  playbook: [],
  run: ['lock', 'lockTimeout'],
  apply: ['modulePath'],
  upload: ['modulePath'],
  unlock: ['lock', 'lockTimeout', 'modulePath', 'diff'],
  doctor: ['lock', 'lockTimeout', 'modulePath', 'diff', 'flushCache'],
} as const satisfies Record<string, readonly (keyof typeof runOptions)[]>;

export const runOptionsOf = (command: keyof typeof idleOptions): OptionTable =>
  Object.fromEntries(
    Object.entries(runOptions).filter(([name]) => !idleOptions[command].some((idle) => idle === name)),
  );

/** What each command takes besides `runOptions`. */
export const commandOptions = {
  playbook: {
    ...liveOptions,
    ...tagOptions,
    startAtTask: { kind: 'name', flag: '--start-at-task <name>', help: 'pass over everything before this task' },
    forceHandlers: {
      kind: 'flag',
      flag: '--force-handlers',
      help: 'run notified handlers also on hosts that have failed',
      setting: 'forceHandlers',
    },
  },
  run: {
    ...liveOptions,
    moduleName: {
      kind: 'name',
      flag: '-m, --module-name <module>',
      help: 'the module (default: command)',
      for: 'cliOnly',
    },
    args: {
      kind: 'text',
      flag: '-a, --args <arguments>',
      help: "the module's arguments, as key=value or JSON",
      history: 'withheld',
    },
    oneLine: { kind: 'flag', flag: '-o, --one-line', help: 'one line for each host', for: 'cliOnly' },
    tree: { kind: 'name', flag: '-t, --tree <folder>', help: "write each host's result here", for: 'cliOnly' },
    background: {
      kind: 'count',
      flag: '-B, --background <seconds>',
      help: 'run it as a job that may last this long',
      for: 'cliOnly',
    },
    poll: {
      kind: 'count',
      flag: '-P, --poll <seconds>',
      help: 'how often to look at the job; 0 leaves it running',
      for: 'cliOnly',
    },
    taskTimeout: {
      kind: 'count',
      flag: '--task-timeout <seconds>',
      help: 'fail if it takes longer',
      setting: 'taskTimeout',
    },
    playbookDir: {
      kind: 'name',
      flag: '--playbook-dir <folder>',
      help: 'where to find roles, library/ and group_vars',
    },
  },
  apply: {
    ...liveOptions,
    noop: { kind: 'flag', flag: '--noop', help: 'change nothing; show the diffs, and the refreshes that would happen' },
    ...tagOptions,
    scope: {
      kind: 'name',
      flag: '--scope <name>',
      help: 'share exports with the runs of this name (default: with those of this inventory)',
    },
    detailedExitcodes: {
      kind: 'flag',
      flag: '--detailed-exitcodes',
      help: 'exit with 2 for changes, 4 for failures, 6 for both, 1 if a host got no catalog',
      for: 'cliOnly',
    },
    ...compilerOptions,
  },
  unlock: {},
  upload: {
    source: {
      kind: 'name',
      isSingle: true,
      flag: '--source <path>',
      help: 'a file or a folder; with a slash at its end, what the folder holds',
    },
    content: {
      kind: 'text',
      isSingle: true,
      flag: '--content <text>',
      help: 'the text of the file, instead of --source',
      history: 'withheld',
    },
    destination: { kind: 'name', isSingle: true, flag: '--destination <path>', help: 'the path on the host' },
    mode: { kind: 'name', flag: '--mode <mode>', help: "the files' mode (default: that of the source)" },
  },
} as const satisfies Record<string, OptionTable>;

const { limit: _, ...explainedInventory } = inventoryOptions;

export const explainOptions = {
  ...explainedInventory,
  ...tagOptions,
  playbookDir: commandOptions.run.playbookDir,
} as const satisfies OptionTable;

export type RunCommand = keyof typeof commandOptions;
type Own = typeof commandOptions;

export const allOptions: Own['playbook'] & Own['run'] & Own['apply'] & Own['upload'] & typeof runOptions = {
  ...commandOptions.playbook,
  ...commandOptions.run,
  ...commandOptions.apply,
  ...commandOptions.upload,
  ...runOptions,
};

export const longFlag = ({ flag }: OptionSpec): string => /--[\w-]+/.exec(flag)?.[0] ?? flag;

export const optionsWhere = (table: OptionTable, test: (spec: OptionSpec) => boolean): OptionTable =>
  Object.fromEntries(Object.entries(table).filter(([, spec]) => test(spec)));

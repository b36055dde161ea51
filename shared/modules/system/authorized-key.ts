import { sh } from '../../transport/script.ts';
import { type ModuleContext, ModuleFailure } from '../api.ts';
import { defineAction } from '../define.ts';
import { followed, inspect, type PathState, type Snapshot } from '../files/support/inspect.ts';
import { precededBy } from '../files/support/install.ts';
import { folderOf, joinPath, operand } from '../files/support/names.ts';
import { describePath, perform, type Step, type Work } from '../files/support/plan.ts';
import { type Account, lookUp, parseAccount } from './accounts.ts';
import { editAuthorizedKeys } from './authorized-keys-text.ts';
import { ask, has, isLinux, requireNative } from './host.ts';
import { readTextFile, replacement, textIn } from './text-file.ts';

/** Keys may be given as the address of a list, which the host fetches. */
async function keysFrom(key: string, validatesCertificates: boolean, { target }: ModuleContext): Promise<string> {
  if (key.startsWith('file://')) {
    const path = key.slice('file://'.length);
    const file = await readTextFile(target, path);
    if (!file.exists) throw new ModuleFailure(`Path to a key file not found: ${path}`);
    return file.text;
  }
  if (!/^https?:\/\//.test(key)) return key;
  // The address may hold a token, so it is not among the arguments of curl.
  const settings = `url = ${JSON.stringify(key.trim())}\n${validatesCertificates ? '' : 'insecure\n'}`;
  const { program, list } = await ask(target, {
    program: has('curl'),
    list: sh`printf %s ${settings} | curl -q -fsSLg --proto-redir =http,https --max-time 30 -w '%{http_code}' -K -`,
  });
  requireNative(program, 'authorized_key', 'curl to fetch keys');
  if (list.rc !== 0 || !list.stdout.endsWith('200')) throw new ModuleFailure(`Error getting key from: ${key}`);
  return list.stdout.slice(0, -'200'.length);
}

function folderStep(folder: string, { uid, gid }: Account, isManaged: boolean): Step {
  const path = operand(folder);
  if (!isManaged) return { script: sh`mkdir -p ${path}` };
  return {
    script: sh`{ [ -e ${path} ] || { mkdir -m 700 ${path} && { restorecon ${path} 2>/dev/null || :; }; }; } &&
chown ${`${uid}:${gid}`} ${path} && chmod 700 ${path}`,
    failure: ({ reason }) => new ModuleFailure(`Failed to create directory ${folder} : ${reason}`),
  };
}

/** Writes an account's keys. `file` is what lies at `path`, or what a link there leads to. */
export function keyFileWork(
  { path, account, managesFolder }: { path: string; account: Account; managesFolder: boolean },
  file: PathState,
  text: string,
  snapshot: Snapshot,
): Work {
  const wanted = { owner: String(account.uid), group: String(account.gid), mode: '0600' };
  return precededBy([folderStep(folderOf(path), account, managesFolder)], replacement(file, text, snapshot, wanted));
}

export const authorizedKey = defineAction({
  name: 'ansible.posix.authorized_key',
  options: {
    user: { required: true },
    key: { required: true },
    path: { type: 'path' },
    manage_dir: { type: 'bool', default: true },
    state: { default: 'present', choices: ['absent', 'present'] },
    key_options: {},
    exclusive: { type: 'bool', default: false },
    comment: {},
    validate_certs: { type: 'bool', default: true },
    follow: { type: 'bool', default: false },
  },
  supportsCheckMode: true,
  async run(args, context) {
    const { target, checkMode } = context;
    const { user } = args;
    const found = await ask(target, { tools: sh`${isLinux} && ${has('getent')}`, account: lookUp('passwd', user) });
    requireNative(found.tools, 'authorized_key', 'Linux with getent');
    const account = parseAccount(found.account);
    const path = args.path ?? (account && joinPath(account.home, '.ssh/authorized_keys'));
    if (!account && !checkMode) {
      throw new ModuleFailure(`Failed to lookup user ${user}: "getpwnam(): name not found: '${user}'"`);
    }
    if (path === undefined) {
      throw new ModuleFailure('Either user must exist or you must provide full path to key file in check mode');
    }

    const key = await keysFrom(args.key, args.validate_certs, context);
    const snapshot = await inspect(target, { paths: [{ path, content: true }] });
    const file = args.follow ? followed(snapshot.at(path)) : snapshot.at(path);
    const before = textIn(file);
    const after = editAuthorizedKeys({ ...args, key }, before);
    const given = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
    const result = { ...given, keyfile: path };
    const describe = (seen = snapshot) => (args.path === undefined ? {} : describePath(seen.at(path)));
    if (after === undefined) return { ...result, ...describe() };

    const diff = context.diffMode ? { before_header: path, after_header: file.path, before, after } : undefined;
    if (checkMode || !account) return { changed: true, ...result, diff, ...describe() };
    const work = keyFileWork({ path, account, managesFolder: args.manage_dir }, file, after, snapshot);
    const done = await perform(target, work, args.path);
    return { changed: true, ...result, diff, ...describe(done.snapshot) };
  },
});

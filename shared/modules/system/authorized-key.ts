import { ask, has, isLinux, requireNative } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { followed, inspect, type PathState, type Snapshot } from '../../host/files/inspect.ts';
import { precededBy } from '../../host/files/install.ts';
import { folderOf, joinPath, operand } from '../../host/files/names.ts';
import { readTextFile, replacement, textIn } from '../../host/files/text-file.ts';
import { describePath, perform, type Step, type Work } from '../../host/plan.ts';
import { sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { type Account, lookUp, parseAccount } from './accounts.ts';
import { editAuthorizedKeys } from './authorized-keys-text.ts';
import { withOneWrite } from './one-write.ts';

const options = {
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
} as const;

type KeyArguments = ArgumentsOf<typeof options>;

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

async function findAccount({ user, path: given }: KeyArguments, { target, checkMode }: ModuleContext) {
  const found = await ask(target, { tools: sh`${isLinux} && ${has('getent')}`, account: lookUp('passwd', user) });
  requireNative(found.tools, 'authorized_key', 'Linux with getent');
  const account = parseAccount(found.account);
  const path = given ?? (account && joinPath(account.home, '.ssh/authorized_keys'));
  if (!account && !checkMode) {
    throw new ModuleFailure(`Failed to lookup user ${user}: "getpwnam(): name not found: '${user}'"`);
  }
  if (path === undefined) {
    throw new ModuleFailure('Either user must exist or you must provide full path to key file in check mode');
  }
  return { account, path };
}

async function settle(items: readonly [KeyArguments, ...KeyArguments[]], context: ModuleContext) {
  const [shared] = items;
  const { account, path } = await findAccount(shared, context);
  const snapshot = await inspect(context.target, { paths: [{ path, content: true }] });
  const file = shared.follow ? followed(snapshot.at(path)) : snapshot.at(path);
  const original = textIn(file);

  let text: string | undefined;
  const edits: { result: PlainObject; text: string | undefined }[] = [];
  for (const args of items) {
    const before = text ?? original;
    const after = editAuthorizedKeys({ ...args, key: await keysFrom(args.key, args.validate_certs, context) }, before);
    const changed = after !== undefined;
    const diff =
      changed && context.diffMode ? { before_header: path, after_header: file.path, before, after } : undefined;
    const given = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
    text = after ?? text;
    edits.push({ result: { changed, ...given, keyfile: path, diff }, text });
  }

  const work =
    text !== undefined &&
    account &&
    !context.checkMode &&
    keyFileWork({ path, account, managesFolder: shared.manage_dir }, file, text, snapshot);
  const written = work ? (await perform(context.target, work, shared.path)).snapshot : undefined;
  if (shared.path === undefined) return edits.map(({ result }) => result);
  // Each item tells of the file as its own turn would have left it.
  return edits.map(({ result, text }) => {
    if (!written || text === undefined) return { ...result, ...describePath(snapshot.at(path)) };
    const size = written.at(path).own?.kind === 'file' && { size: encodeText(text).length };
    return { ...result, ...describePath(written.at(path)), ...size };
  });
}

/** A key file may be the very file that is edited. */
const placeOf = ({ key, user, path, manage_dir, follow }: KeyArguments) =>
  key.startsWith('file://') ? undefined : [user, path, manage_dir, follow];

export const authorizedKey = defineAction({
  name: 'ansible.posix.authorized_key',
  options,
  supportsCheckMode: true,
  ...withOneWrite(settle, placeOf),
});

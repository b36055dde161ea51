import type { Reader } from '../../host/api.ts';
import { has, isLinux } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { installWork } from '../../host/files/install.ts';
import { folderOf, joinPath, operand } from '../../host/files/names.ts';
import { describePath, followed, type PathState, type Snapshot } from '../../host/files/path-state.ts';
import { basisOf, readTextFile, textIn, textToEdit } from '../../host/files/text-file.ts';
import { type Command, failsOnlyInEarnest, type Plan, precededBy, type Work } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { send } from '../network/http.ts';
import { type Account, lookUp, parseAccount } from './accounts.ts';
import { editAuthorizedKeys } from './authorized-keys-text.ts';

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
async function keysFrom(key: string, validatesCertificates: boolean, target: Reader): Promise<string> {
  if (key.startsWith('file://')) {
    const path = key.slice('file://'.length);
    const file = await readTextFile(target, path);
    if (!file.exists) throw new ModuleFailure(`Path to a key file not found: ${path}`);
    return file.text;
  }
  if (!/^https?:\/\//.test(key)) return key;
  const request = { url: key.trim(), method: 'GET' };
  const answer = await send(target.read, request, { validate_certs: validatesCertificates }).catch((error) => {
    if (!(error instanceof ModuleFailure)) throw error;
  });
  if (answer?.status !== 200) throw new ModuleFailure(`Error getting key from: ${key}`);
  return decodeText(answer.body);
}

function folderCommand(folder: string, { uid, gid }: Account, isManaged: boolean): Command {
  const path = operand(folder);
  if (!isManaged) return { script: sh`mkdir -p ${path}` };
  return {
    script: sh`{ [ -e ${path} ] || { { mkdir -m 700 ${path} || [ -d ${path} ]; } && { restorecon ${path} 2>/dev/null || :; }; }; } &&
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
  // It takes nothing over from the old file, whose access list a later chmod would bring back to life.
  const fresh = { path: file.path, source: encodeText(text), replaces: undefined, wanted, basis: basisOf(file) };
  return precededBy([folderCommand(folderOf(path), account, managesFolder)], installWork([fresh], {}, snapshot));
}

async function plan(args: KeyArguments, { target }: PlanContext): Promise<Plan> {
  const { user, key } = args;
  const found = await ask(target, { tools: sh`${isLinux} && ${has('getent')}`, account: lookUp('passwd', user) });
  requireNative(found.tools, 'authorized_key', 'Linux with getent');
  const account = parseAccount(found.account);
  const path = args.path ?? (account && joinPath(account.home, '.ssh/authorized_keys'));
  const noAccount = new ModuleFailure(`Failed to lookup user ${user}: "getpwnam(): name not found: '${user}'"`);
  if (path === undefined) {
    const message = 'Either user must exist or you must provide full path to key file in check mode';
    return { ...failsOnlyInEarnest(noAccount, {}), preview: () => Promise.reject(new ModuleFailure(message)) };
  }

  const snapshot = await inspect(target, { paths: [{ path, content: true }] });
  const file = args.follow ? followed(snapshot.at(path)) : snapshot.at(path);
  const keys = await keysFrom(key, args.validate_certs, target);
  // A key file may be the very file that is edited.
  const subject = key.startsWith('file://') ? undefined : JSON.stringify([user, path, args.manage_dir, args.follow]);
  const isFolder = args.state === 'absent' && file.target?.kind === 'directory';
  const before = textToEdit(target, subject, isFolder ? '' : textIn(file));
  const text = editAuthorizedKeys({ ...args, key: keys }, before);
  const given = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
  const described = args.path === undefined ? undefined : snapshot.at(path);
  const result = { ...given, keyfile: path };
  const diff = () =>
    text === undefined ? undefined : { before_header: path, after_header: file.path, before, after: text };
  if (!account) {
    const preview = { changed: text !== undefined, result: { ...result, ...describePath(described) }, diff };
    return failsOnlyInEarnest(noAccount, preview);
  }
  if (text === undefined) return { result, subject: described };
  const work = (): Work => ({
    ...keyFileWork({ path, account, managesFolder: args.manage_dir }, file, text, snapshot),
    effect: subject === undefined ? undefined : { kind: 'rewrite', subject, text },
  });
  return { work, result, diff, subject: described };
}

export const authorizedKey = defineModule({ name: 'ansible.posix.authorized_key', options, plan });

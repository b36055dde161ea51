import { flag, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { folderOf, joinPath, operand } from '../../host/files/names.ts';
import type { Command, Plan } from '../../host/plan.ts';
import { ask } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import type { Account } from './accounts.ts';
import type { UserArguments } from './user-plan.ts';

/** Makes the home folder of an account that exists already, as useradd would have. */
export function homeCommand(args: UserArguments, { uid, gid, home }: Account): Command {
  const path = operand(home);
  const skeleton = operand(args.skeleton ?? '/etc/skel');
  const script = sh`[ -e ${path} ] || {
  mode=
  [ ! -r /etc/login.defs ] || while read -r key value rest; do
    case $key in HOME_MODE) mode=$value; break;; UMASK) mode=$(printf %o $((0777 & ~0$value)));; esac
  done </etc/login.defs
  mkdir -p ${path} && { [ ! -d ${skeleton} ] || cp -RPp ${`${skeleton}/.`} ${path}; } &&
  { [ -z "$mode" ] || chmod "$mode" ${path}; } && chown -hR ${`${uid}:${gid}`} ${path}; }`;
  return { script };
}

function generation(args: UserArguments, { uid, gid }: Account, file: string): Script {
  const [folder, owner] = [folderOf(file), `${uid}:${gid}`];
  const comment = args.ssh_key_comment ?? sh`"ansible-generated on $(uname -n)"`;
  const words = sh`-t ${args.ssh_key_type} ${option('-b', args.ssh_key_bits || undefined)} -C ${comment} -f ${file}`;
  // Without a terminal, ssh-keygen takes the passphrase from standard input.
  const generate = args.ssh_key_passphrase
    ? sh`(unset DISPLAY WAYLAND_DISPLAY; SSH_ASKPASS_REQUIRE=never setsid -w ssh-keygen ${words})`
    : sh`ssh-keygen ${words} -N ''`;
  return sh`{ [ -e ${folder} ] || { mkdir -m 700 ${folder} && chown -h ${owner} ${folder}; }; } &&
rm -f ${flag(file, args.force)} ${flag(`${file}.pub`, args.force)} && ${generate} && chown -h ${owner} ${file} ${`${file}.pub`}`;
}

/** Gives the account a key pair unless it has one, and describes the pair. */
export async function planSshKey(args: UserArguments, account: Account, { target, warn }: PlanContext): Promise<Plan> {
  const { name, ssh_key_passphrase: passphrase } = args;
  const given = args.ssh_key_file ?? `.ssh/id_${args.ssh_key_type}`;
  const file = operand(joinPath(account.home, given));
  const look = () =>
    ask(target, {
      home: sh`[ -e ${account.home} ]`,
      secret: sh`[ -e ${file} ]`,
      public: sh`cat ${`${file}.pub`}`,
      fingerprint: sh`ssh-keygen -l -f ${file}`,
    });
  const found = await look();
  const describe = ({ fingerprint, secret, public: publicKey }: typeof found): PlainObject => ({
    ssh_fingerprint: (fingerprint.rc === 0 ? fingerprint.stdout : secret.rc === 0 ? fingerprint.stderr : '').trim(),
    ssh_key_file: file,
    ssh_public_key: publicKey.rc === 0 ? publicKey.stdout.trim() : null,
  });
  const result = describe(found);
  const existing =
    found.secret.rc === 0 ? `private file "${file}"` : found.public.rc === 0 && `public file "${file}.pub"`;
  if (existing && !args.force) {
    warn(`Found existing ssh key ${existing}, no force, so skipping ssh-keygen generation`);
    return { result };
  }
  return {
    work() {
      const needsHome = !given.startsWith('/');
      if (needsHome && found.home.rc !== 0) {
        throw new ModuleFailure(`User ${name} home directory does not exist`, { name, rc: 1 });
      }
      const command: Command = {
        script: generation(args, account, file),
        failure: ({ rc, stderr }) => new ModuleFailure(stderr, { name, rc }),
      };
      return { commands: [command], stdin: passphrase ? encodeText(`${passphrase}\n${passphrase}\n`) : undefined };
    },
    result,
    done: async () => ({ result: describe(await look()) }),
  };
}

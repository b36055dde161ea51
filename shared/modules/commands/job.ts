import { expandWords } from '../../host/expansion.ts';
import { requireSuccess } from '../../host/failure.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { CommandRecord } from './command-result.ts';

/**
 * A job's `results_file` holds this as JSON. Beside it, `.out` and `.err` collect the output, and `.end` appears last,
 * with the exit status and both times. A job without `command` is a bridged module.
 */
export interface JobRecord {
  readonly droverJob: 1;
  readonly command?: CommandRecord | undefined;
}

export interface Job {
  /** Its `$DROVER_TMP` is a folder of its own, since the job may outlive the run. */
  readonly script: Script;
  readonly stdin?: Uint8Array | undefined;
  readonly command?: CommandRecord;
  /** Copies what the script needs into `$drover_work`. */
  readonly provision?: Script;
}

/** Sets `$drover_jobs` to the jobs' folder and `$drover_job` to the job's file. */
export async function locateJob(id: string, context: ModuleContext): Promise<Script> {
  const chosen = (await context.variable('ansible_async_dir')) ?? context.settings.asyncDir;
  const { prelude, words } = expandWords([typeof chosen === 'string' ? chosen : '~/.ansible_async']);
  return sh`${prelude}
drover_jobs=${words}
case $drover_jobs in /*) ;; *) drover_jobs=$PWD/$drover_jobs;; esac
drover_job=$drover_jobs/${id}`;
}

/** Ansible looks at a job after 5 seconds, and at its limit after each further 5. So `async: 1` leaves it 10. */
const secondsAllowed = (limit: number): number => 5 + 5 * Math.max(1, Math.ceil(limit / 5));

// Leads a process group of its own, which the watchdog kills whole. Under SELinux a confined program may use pipes but
// not these files. Nobody waits for the pipes' readers, as the job may leave a daemon behind.
const supervisor = `job=$1 work=$1.work path=$3 mode=
exec <"$work/stdin" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
rm -f "$work/stdin"
(trap 'kill $!; exit' TERM; sleep "$2" & wait $! && { rm -rf "$work"; kill -KILL -$$; }) </dev/null &
watchdog=$! start=$(date +%s.%N)
run() {
sh -c 'DROVER_TMP=$1 drover_login_path=$PATH PATH=$2; . "$1/script"' sh "$work" "$path"
echo $? "$start" "$(date +%s.%N)" >"$work/end"
}
pass() { exec 3<&0 4>&-; cat <&3 2>/dev/null & }
if { read -r mode </sys/fs/selinux/enforce; [ "$mode" = 1 ]; }; then
{ cat | run 2>&4 4>&- | pass >"$job.out"; } 4>&1 | pass >"$job.err"
sleep 1
else run >"$job.out" 2>"$job.err"; fi
kill $watchdog
mv "$work/end" "$job.end"
rm -rf "$work"`;

/** A job's record is kept in check mode too, where the job itself only looks. */
export const keepJobRecord = (script: Script, { target, checkMode }: ModuleContext, stdin?: Job['stdin']) =>
  checkMode ? target.read(script, { stdin, ownPipes: true }) : target.change(script, { stdin });

/** Starts the job at most once, and gives the result of an `async` task. */
export async function startJob(job: Job, context: ModuleContext): Promise<PlainObject> {
  const id = `j${context.randomBytes(6).readUIntBE(0, 5)}.${context.randomBytes(2).readUInt16BE()}`;
  const record: JobRecord = { droverJob: 1, command: job.command };
  const launch = sh`sh "$drover_work/supervisor" "$drover_job" ${secondsAllowed(context.asyncSeconds ?? 0)} "\${drover_users_path-$PATH}" </dev/null >/dev/null 2>&1 &`;
  const script = sh`${await locateJob(id, context)}
drover_work=$drover_job.work
(
umask 077
mkdir -p "$drover_work" && cat >"$drover_work/stdin" && { :; ${job.provision ?? []}
} && printf '%s\\n' ${job.script.text} >"$drover_work/script" && printf '%s\\n' ${supervisor} >"$drover_work/supervisor" &&
true >"$drover_job.out" && true >"$drover_job.err" && printf '%s\\n' ${JSON.stringify(record)} >"$drover_job"
) || exit
if command -v setsid >/dev/null; then setsid ${launch} else set -m; ${launch} fi
printf %s "$drover_job"`;
  const reply = await keepJobRecord(script, context, job.stdin);
  const file = decodeText(requireSuccess(reply, 'Could not start the job').stdout);
  return { changed: true, started: true, finished: false, ansible_job_id: id, results_file: file };
}

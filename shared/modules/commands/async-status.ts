import { failureFields, ModuleFailure, requireSuccess } from '../../host/failure.ts';
import { printFields, splitByteFields } from '../../host/fields.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import { moduleResult } from '../bridge/result.ts';
import { defineAction } from '../define.ts';
import { outputFields } from '../output.ts';
import { commandResult } from './command-result.ts';
import { type JobRecord, keepJobRecord, locateJob } from './job.ts';

const unfinished = { started: true, finished: false, ...outputFields('', '') };

/** `report` is the job's record, then its end line and its output if it has ended. */
function jobResult(report: Buffer, stderr: Buffer, context: ModuleContext): PlainObject {
  const recordEnd = report.indexOf('\n');
  if (!report.subarray(0, 20).includes('{"droverJob":1')) {
    // Ansible started this job: its file holds the module's output, or a placeholder until then.
    if (report.length === 0) return unfinished;
    const result = moduleResult({ rc: 0, stdout: report, stderr }, context);
    return 'started' in result ? { ...result, ...unfinished } : { ...result, started: true, finished: true };
  }
  const lineEnd = report.indexOf('\n', recordEnd + 1);
  if (lineEnd < 0) return unfinished;
  const { command }: JobRecord = JSON.parse(report.toString('utf8', 0, recordEnd));
  const [rc = 0, start = 0, end = 0] = report
    .toString('latin1', recordEnd + 1, lineEnd)
    .split(' ')
    .map(Number.parseFloat);
  const reply = { rc, stdout: report.subarray(lineEnd + 1), stderr };
  const remarks = stderr.length > 0 ? { stderr: decodeText(stderr) } : {};
  const ended = { started: true, finished: true };
  try {
    const span = { start: start * 1000, end: end * 1000 };
    return {
      ...(command
        ? commandResult(command, reply, span, context.settings)
        : { ...remarks, ...moduleResult(reply, context) }),
      ...ended,
    };
  } catch (error) {
    if (error instanceof ModuleFailure) return { ...failureFields(error), ...ended };
    throw error;
  }
}

export const asyncStatus = defineAction({
  name: 'ansible.legacy.async_status',
  needsController: true,
  options: { jid: { required: true }, mode: { default: 'status', choices: ['status', 'cleanup'] } },
  supportsCheckMode: true,
  async run({ jid, mode }, context) {
    if (jid.includes('/')) throw new ModuleFailure(`"${jid}" is not a job id.`);
    const found = sh`${await locateJob(jid, context)}\n${printFields(sh`"$drover_job"`, '')}\n[ -f "$drover_job" ] || exit 44`;
    const reply = await (mode === 'cleanup'
      ? keepJobRecord(sh`${found}\nrm -f "$drover_job" "$drover_job.out" "$drover_job.err" "$drover_job.end"`, context)
      : context.target.read(sh`${found}
[ -f "$drover_job.end" ] || exec cat "$drover_job"
cat "$drover_job" "$drover_job.end" "$drover_job.out" && cat "$drover_job.err" >&2`));
    const [, path = Buffer.of(), report = Buffer.of()] = splitByteFields(reply.stdout, 2);
    const file = decodeText(path);
    const job = { ansible_job_id: jid, results_file: file };
    if (reply.rc === 44) throw new ModuleFailure('could not find job', { ...job, ...unfinished, finished: true });
    requireSuccess({ ...reply, stdout: report }, 'Could not read the job');
    if (mode === 'cleanup') return { ansible_job_id: jid, erased: file, ...unfinished, started: false };
    return { ...jobResult(report, reply.stderr, context), ...job };
  },
});

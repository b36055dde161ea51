import type { Destination } from '../../engine/module-context.ts';
import { textOf } from '../../engine/written.ts';
import type { Dict, Value } from '../../values/value.ts';
import type { Prepared } from '../actions/action.ts';
import { ownName, type TaskContext } from '../execute/context.ts';
import { takesFreeText } from '../load/action.ts';

// What drover_action.py builds Ansible's objects from. Fields in snake case become attributes of those.

const shellVariables = [
  'ansible_remote_tmp',
  'ansible_system_tmpdirs',
  'ansible_async_dir',
  'ansible_admin_users',
  'ansible_common_remote_group',
  'ansible_shell_allow_world_readable_temp',
];

const whole = (count: number | undefined) => (count === undefined ? null : BigInt(count));

function shellOptions(context: TaskContext, { scope }: Destination): Promise<Dict> {
  return context.evaluate(scope, (evaluation) => {
    const entries = shellVariables.map((name) => [name, evaluation.variable(name)]);
    return new Map(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
  });
}

function taskFields({ task, run }: TaskContext, prepared: Prepared, { options }: Destination, args: Value) {
  const { handling } = prepared;
  return {
    action: task.action,
    args,
    name: ownName(task, run),
    async_val: whole(prepared.asyncSeconds),
    poll: whole(prepared.pollSeconds),
    timeout: whole(prepared.timeout),
    delegate_to: handling.delegate ?? null,
    delegate_facts: handling.factsHost !== undefined,
    run_once: run.plan.runOnce,
    ignore_errors: handling.ignoreErrors ?? null,
    register: task.written.has('register') ? textOf(task.written.get('register') ?? '') : null,
    notify: handling.notify?.length ? handling.notify : null,
    when: task.lineage.when.map(({ value }) => value),
    loop_with: task.loop?.lookup ?? null,
    tags: task.lineage.tags,
    collections: task.search.collections,
    environment: [options.environment],
    loop: task.loop?.terms ?? null,
    vars: task.written.get('vars') ?? new Map(),
  };
}

export async function describeTask(
  context: TaskContext,
  prepared: Prepared,
  destination: Destination,
  mark: (value: Value) => Value,
) {
  const { task, point, project, run } = context;
  const { connection, become } = destination.options;
  const role = task.lineage.roles.at(-1);
  const shared = {
    check_mode: prepared.checkMode,
    diff: prepared.diffMode,
    no_log: prepared.handling.noLog,
    connection: connection.kind,
    remote_user: connection.user ?? null,
    port: whole(connection.port),
    become: become !== undefined,
    become_user: become?.user ?? null,
    become_method: become?.method ?? 'sudo',
  };
  const login = {
    remote_addr: connection.host,
    private_key_file: connection.privateKeyFile ?? null,
    password: connection.password ?? null,
    timeout: whole(Math.ceil(connection.timeoutSeconds)),
  };
  const fields = taskFields(context, prepared, destination, mark(prepared.args));
  return {
    host: run.host,
    folder: point.folder,
    place: { searchPath: point.searchPath(), at: task.at ? `${task.at.file}:${task.at.line}` : '' },
    role: role && { _role_name: role.shortName, _role_path: role.path, _role_collection: role.collection ?? null },
    runsOnce: run.plan.runOnce || run.plan.firstHostOnly,
    takesFreeText: takesFreeText(task.action),
    task: { ...shared, ...fields, loop: mark(fields.loop), when: mark(fields.when), vars: mark(fields.vars) },
    context: {
      ...shared,
      ...login,
      become_pass: become?.password ?? null,
      executable: project.options.settings.executable,
    },
    connection: {
      ...login,
      host: connection.host,
      remote_user: shared.remote_user,
      port: shared.port,
      pipelining: true,
    },
    shell: await shellOptions(context, destination),
  };
}

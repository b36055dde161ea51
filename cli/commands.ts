interface CommandEntry {
  readonly summary: string;
  /** Only the command that is run gets loaded. */
  load(): Promise<{ main(argv: string[], all: typeof commands): Promise<number> }>;
}

export const commands: Readonly<Record<string, CommandEntry>> = {
  playbook: { summary: 'run Ansible playbooks', load: () => import('./commands/playbook.ts') },
  run: { summary: 'run one module on some hosts', load: () => import('./commands/run.ts') },
  apply: { summary: 'apply a Puppet manifest to the hosts', load: () => import('./commands/apply.ts') },
  upload: { summary: 'send files to hosts that may still be booting', load: () => import('./commands/upload.ts') },
  trigger: { summary: 'try a schedule or a remediation', load: () => import('./commands/trigger.ts') },
  catalog: { summary: 'compile a Puppet manifest for one node', load: () => import('./commands/catalog.ts') },
  inventory: { summary: 'show the inventory', load: () => import('./commands/inventory.ts') },
  vault: { summary: 'encrypt and decrypt with Ansible Vault', load: () => import('./commands/vault.ts') },
  check: { summary: 'say what will run, and what will not', load: () => import('./commands/check.ts') },
  explain: { summary: "say where a host's variable comes from", load: () => import('./commands/explain.ts') },
  doctor: { summary: 'find out why a host or stack cannot be reached', load: () => import('./commands/doctor.ts') },
  facts: { summary: 'show cached facts', load: () => import('./commands/facts.ts') },
  runs: { summary: 'list past and running runs', load: () => import('./commands/runs.ts') },
  show: { summary: 'show what a run did, failures first', load: () => import('./commands/show.ts') },
  report: { summary: 'write a run as an HTML page or JUnit XML', load: () => import('./commands/report.ts') },
  drift: { summary: 'say which hosts differ, and since when', load: () => import('./commands/drift.ts') },
  watch: { summary: 'follow a run that is going on', load: () => import('./commands/watch.ts') },
  retry: { summary: 'repeat a run on its failed hosts', load: () => import('./commands/retry.ts') },
  resume: { summary: 'go on with an interrupted run', load: () => import('./commands/resume.ts') },
  cancel: { summary: 'stop a run at its next task', load: () => import('./commands/cancel.ts') },
  unlock: { summary: "remove a run's lock from hosts", load: () => import('./commands/unlock.ts') },
  completion: { summary: 'print a script for shell completion', load: () => import('./commands/completion.ts') },
};

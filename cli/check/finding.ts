import type { Position } from '../../shared/utilities/diagnostic.ts';

/**
 * `bridge`: Ansible's module under the host's Python. `python`: a plugin under the controller's Python.
 * `hosted`: a Puppet module's Ruby under Puppet's libraries on the host.
 * `limited`: it runs, but not as on a lasting machine. `unknown`: only a run can tell.
 */
export type Support = 'native' | 'bridge' | 'python' | 'hosted' | 'limited' | 'unknown' | 'unsupported';

export interface Finding {
  readonly at: Position | undefined;
  readonly kind:
    | 'module'
    | 'argument'
    | 'handler'
    | 'include'
    | 'filter'
    | 'test'
    | 'lookup'
    | 'vars'
    | 'inventory'
    | 'template'
    | 'connection'
    | 'become'
    | 'resource'
    | 'class'
    | 'function'
    | 'fact'
    | 'project';
  readonly name: string;
  /** The action plugin that runs the task. */
  readonly plugin?: string | undefined;
  readonly embedded: Support;
  readonly stack: Support;
  readonly note?: string | undefined;
  /** The baseline lists it. */
  readonly accepted?: boolean;
}

export type Subject = Pick<Finding, 'at' | 'kind' | 'name'>;

export const everywhere = (subject: Subject, support: Support, note?: string): Finding => ({
  ...subject,
  embedded: support,
  stack: support,
  note,
});

export const noPythonOnStack = "A stack's executors have no Python for modules, unless it has a pythonLayer.";
export const scratchOnStack = 'On a stack it runs inside Lambda, with its few programs and only scratch space.';

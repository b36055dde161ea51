import type { Deployment } from './template.ts';

interface Schedule {
  readonly Description: string;
  readonly Target: { readonly Arn: string; readonly Input: string };
}

interface Rule {
  readonly Description?: string;
  readonly Targets: readonly { readonly Arn: string; readonly InputTransformer: { readonly InputTemplate: string } }[];
}

const functionOf = (arn: string) => arn.replace(/.*:function:/, '');

/** The function and the payload that the template gives an event. The rule's pattern is taken to match. */
export function targetOf(deployment: Deployment, name: string, event: Record<string, unknown>): [string, unknown] {
  for (const [id, { Description, Target }] of deployment.resources<Schedule>('AWS::Scheduler::Schedule')) {
    if (Description !== `Drover schedule ${name}`) continue;
    const context: Record<string, unknown> = {
      'scheduled-time': event.time,
      'execution-id': event.id,
      'schedule-arn': id,
    };
    const input = Target.Input.replace(/<aws\.scheduler\.([\w-]+)>/g, (_, field) => String(context[field]));
    return [functionOf(Target.Arn), JSON.parse(input)];
  }
  for (const [, { Description, Targets }] of deployment.resources<Rule>('AWS::Events::Rule')) {
    const [target] = Targets;
    if (!target || Description !== `Drover remediation ${name}`) continue;
    const input = target.InputTransformer.InputTemplate.replace('<aws.events.event.json>', () => JSON.stringify(event));
    return [functionOf(target.Arn), JSON.parse(input)];
  }
  throw new Error(`The template has no trigger ${name}`);
}

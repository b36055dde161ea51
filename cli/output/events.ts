import { dumpJson } from '../../shared/formats/json.ts';
import type { RunEvent } from '../../shared/run/api.ts';
import { printable } from '../../shared/run/shown/fields.ts';
import { withoutDetails } from '../../shared/run/shown/keeper.ts';
import { type Plain, toValue } from '../../shared/values/plain.ts';
import type { Renderer } from './renderer.ts';
import { print } from './terminal.ts';

function fieldsOf(event: RunEvent): object {
  if (event.kind !== 'end') return withoutDetails(event);
  const stats = new Map([...event.stats].map(([host, counts]) => [host, toValue({ ...counts })]));
  return { kind: event.kind, ...event.end, stats };
}

/** One line of JSON for each event, as it happens. */
export const eventRenderer: Renderer = Object.assign(
  (event: RunEvent) => print(dumpJson(printable(toValue(fieldsOf(event) as Plain)))),
  { takesOutput: true },
);

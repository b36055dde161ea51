import type { Row } from './targets.ts';

const againstPuppet = {
  hosts: 10,
  contenders: ['puppet', 'apply'],
  judge: ({ puppet, apply }) => [
    { title: 'puppet / apply', value: (puppet?.again ?? NaN) / (apply?.again ?? NaN), unit: 'x', least: 3 },
  ],
} satisfies Partial<Row>;

/** The row `nginx` needs a folder with the Forge modules nginx, concat and stdlib. `manifest` has a module like it. */
export const manifestRows = (modules: string | undefined): Record<string, Row> => ({
  manifest: { ...againstPuppet, workload: 'manifest', manifest: {} },
  ...(modules && { nginx: { ...againstPuppet, workload: 'nginx', manifest: { modules } } }),
});

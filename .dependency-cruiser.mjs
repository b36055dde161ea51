/** From the bottom. A folder imports only from itself and from the layers below it. */
const layers = [
  ['shared/utilities'],
  ['shared/values'],
  ['shared/formats'],
  ['shared/config'],
  ['shared/python'],
  ['shared/template', 'shared/transport'],
  ['shared/host'],
  ['shared/modules', 'shared/inventory'],
  ['shared/engine'],
  ['shared/playbook', 'shared/catalog', 'shared/upload'],
  ['shared/run'],
  ['shared/triggers'],
  ['shared/backend'],
  ['shared/requests'],
  ['cli', 'library', 'infra', 'functions'],
];

/** The one folder that may import each library. */
const owners = { '@aws-sdk': 'shared/backend/aws', ssh2: 'shared/transport', 'aws-cdk-lib|constructs': 'infra' };

const within = (folders) => `^(${folders.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

const onlyDownwards = (folder, level) =>
  rule(
    'only-downwards',
    { path: within([folder]) },
    { dependencyTypes: ['local'], pathNot: within([folder, ...layers.slice(0, level).flat()]) },
  );

export default {
  forbidden: [
    rule('no-cycle', {}, { circular: true }),
    rule('folder-in-no-layer', { pathNot: within(layers.flat()) }, {}),
    ...layers.flatMap((layer, level) => layer.map((folder) => onlyDownwards(folder, level))),
    ...Object.entries(owners).map(([library, folder]) =>
      rule('not-its-library', { pathNot: within([folder]) }, { path: `(^|node_modules/)(${library})(/|$)` }),
    ),
  ],
  // swc reads type-only imports too, and needs no JavaScript API of TypeScript's.
  options: { parser: 'swc', doNotFollow: { path: 'node_modules' } },
};

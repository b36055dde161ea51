import { Scheduler } from '../simulation/scheduler.ts';
import { asApp, root, themesOf, withLogin } from './themes.ts';

/** Packages cost the host the most. */
const weights = { runs: 6, files: 8, edits: 4, accounts: 4, profiles: 6, mounts: 2, tables: 3, packages: 1 };
const themeNames = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
const identities = [{}, {}, root, root, root, withLogin(root), asApp, withLogin(asApp)];

function loopOver(module, items) {
  const names = new Set(items.flatMap((item) => Object.keys(item).filter((name) => item[name] !== undefined)));
  const args = [...names].map((name) => [name, `{{ item['${name}'] | default(omit) }}`]);
  return { [module]: Object.fromEntries(args), loop: items };
}

function taskOf(dice, { module, args, needsRoot }, identity, count) {
  return {
    ...(count === 1 ? { [module]: args() } : loopOver(module, Array.from({ length: count }, args))),
    ...(needsRoot && (!identity.become || identity.become_user) ? root : identity),
    ...(dice.chance(0.07) && { check_mode: true }),
    ...(dice.chance(0.1) && { diff: true }),
  };
}

/** A short play for the host `seedSEED`. A look comes before and after the changes, so that a shell is there to be kept. */
export function generatePlay(seed) {
  const dice = new Scheduler(seed);
  const themes = themesOf(dice);
  const [main, other] = [0, 1].map(() => themes[dice.pick(themeNames)]);
  const usual = dice.pick(identities);
  const identity = () => (dice.chance(0.8) ? usual : dice.pick(identities));
  const look = () => taskOf(dice, dice.pick(main.looks), identity(), dice.pick([1, 1, 1, 2]));
  const change = () =>
    taskOf(dice, dice.pick((dice.chance(0.8) ? main : other).moves), identity(), dice.pick([1, 2, 3, 4, 5]));
  const tasks = [...(dice.chance(0.6) ? [look()] : []), ...Array.from({ length: dice.between(2, 3) }, change), look()];
  // A row of tasks that only read starts reading ahead. The play's own follow, of which most are converged by now.
  const stat = () => taskOf(dice, themes.runs.looks[0], usual, 1);
  if (dice.chance(0.3)) tasks.push(stat(), stat(), stat(), stat(), ...tasks.slice(1), stat());
  return {
    hosts: `seed${seed}`,
    gather_facts: false,
    ignore_errors: true,
    tasks: tasks.map((task, index) => ({ name: `task ${index + 1}`, ...task })),
  };
}

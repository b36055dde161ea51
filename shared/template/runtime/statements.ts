import { DroverError } from '../../utilities/diagnostic.ts';
import { isTruthy, iterate } from '../../values/compare.ts';
import type { Value } from '../../values/value.ts';
import { defined, refuse } from '../filters/signature.ts';
import type { Body, Loop, Statement, Target } from '../syntax/tree.ts';
import { extend, importModule, importNames, include, placeBlock } from './composition.ts';
import { applyPlugin, evaluate, evaluateCall } from './expressions.ts';
import type { Frame } from './frame.ts';
import { LoopState } from './loop.ts';
import { Macro } from './macro.ts';
import { Namespace, orUndefined } from './objects.ts';
import { collect } from './output.ts';

function assign(target: Target, value: Value, frame: Frame): void {
  if (target.kind === 'name') frame.set(target.name, value);
  else if (target.kind === 'member') {
    const namespace = frame.get(target.namespace);
    if (!(namespace instanceof Namespace)) refuse('cannot assign attribute on non-namespace object');
    namespace.members.set(target.name, value);
  } else {
    const items = iterate(value);
    const expected = target.targets.length;
    if (items.length > expected) refuse(`too many values to unpack (expected ${expected})`);
    if (items.length < expected) refuse(`not enough values to unpack (expected ${expected}, got ${items.length})`);
    for (const [index, inner] of target.targets.entries()) assign(inner, items[index] ?? null, frame);
  }
}

function print(value: Value, output: Value[]): void {
  if (value !== null) output.push(defined(value));
}

const capture = (body: Body, frame: Frame): Value =>
  collect(frame.evaluator.session, (output) => execute(body, frame, output));

function runLoop(node: Loop, items: Value, depth: number, frame: Frame, output: Value[]): void {
  const { session } = frame.evaluator;
  const frameFor = (item: Value): Frame => {
    session.step();
    const inner = frame.child();
    assign(node.target, item, inner);
    return inner;
  };
  const accepts = (item: Value) => !node.test || isTruthy(evaluate(node.test, frameFor(item)));
  const recurse = (inner: Value) =>
    session.nested(() => collect(session, (nested) => runLoop(node, inner, depth + 1, frame, nested)));
  const loop = new LoopState(iterate(items), accepts, depth, node.isRecursive ? recurse : undefined);
  for (let item = loop.advance(); item !== undefined; item = loop.advance()) {
    execute(node.body, frameFor(item).set('loop', loop), output);
  }
  if (loop.isEmpty) execute(node.otherwise, frame.child(), output);
}

function run(node: Statement, frame: Frame, output: Value[]): unknown {
  switch (node.kind) {
    case 'text':
      return output.push(node.text);
    case 'print':
      return print(evaluate(node.value, frame), output);
    case 'if':
      return execute(
        node.branches.find(([test]) => isTruthy(evaluate(test, frame)))?.[1] ?? node.otherwise,
        frame,
        output,
      );
    case 'for':
      return runLoop(node, evaluate(node.items, frame), 0, frame, output);
    case 'set':
      return assign(node.target, evaluate(node.value, frame), frame);
    case 'capture': {
      const captured = orUndefined(() => capture(node.body, frame.child()));
      const value = node.filters.reduce((input, filter) => applyPlugin('filter', filter, input, frame), captured);
      return node.target ? assign(node.target, value, frame) : print(value, output);
    }
    case 'with': {
      const inner = frame.child();
      for (const [target, value] of node.assignments) assign(target, evaluate(value, frame), inner);
      return execute(node.body, inner, output);
    }
    case 'macro':
      return frame.set(node.macro.name, new Macro(node.macro, frame, capture));
    case 'callBlock':
      return print(evaluateCall(node.call, frame, new Macro(node.caller, frame, capture)), output);
    case 'include':
      return include(node, frame, output, execute);
    case 'import':
      return frame.set(node.alias, importModule(node, frame, execute));
    case 'from':
      return importNames(node, frame, execute);
    case 'extends':
      return extend(evaluate(node.template, frame), frame, output);
    case 'block':
      return placeBlock(node, frame, output);
  }
}

export function execute(body: Body, frame: Frame, output: Value[]): void {
  for (const node of body) {
    try {
      run(node, frame, output);
    } catch (error) {
      const { file, headerLines } = frame.source;
      if (error instanceof DroverError && file)
        error.at ??= { file, line: node.line + headerLines, column: node.column };
      throw error;
    }
  }
}

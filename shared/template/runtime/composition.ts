import { isList, type Value } from '../../values/value.ts';
import { readControllerFile } from '../controller-files.ts';
import { refuse, text } from '../filters/signature.ts';
import type { Action, Block } from '../syntax/tree.ts';
import { Undefined } from '../undefined.ts';
import type { LoadedTemplate } from './api.ts';
import { evaluate } from './expressions.ts';
import { findIncluded, parseTemplateFile } from './files.ts';
import { type Execute, Frame, type Inheritance } from './frame.ts';
import { Builtin, Members } from './objects.ts';
import { collect } from './output.ts';

// How templates use each other: include, import and extends.

type Node<Kind> = Extract<Action, { kind: Kind }>;

function findTemplate(names: Value, frame: Frame): LoadedTemplate | undefined {
  for (const name of isList(names) ? names.filter((item) => !(item instanceof Undefined)) : [names]) {
    const file = findIncluded(frame.evaluator, text(name, 'the name of a template'));
    if (file === undefined) continue;
    const source = readControllerFile(file, frame.evaluator);
    return parseTemplateFile(file, source, { ...frame.source.options, isIncluded: true });
  }
  return undefined;
}

const requireTemplate = (names: Value, frame: Frame): LoadedTemplate =>
  findTemplate(names, frame) ??
  refuse(
    `'${String(names)}' not found in search paths: ${frame.evaluator.includePath.map((path) => `'${path}'`).join(', ')}`,
  );

function blockFrame(name: string, level: number, base: Frame, inheritance: Inheritance): [Block, Frame] | undefined {
  const definition = inheritance.blocks.get(name)?.[level];
  if (!definition) return undefined;
  if (definition.block.isRequired && level === 0) refuse(`Required block '${name}' not found`);
  const frame = new Frame(base.evaluator, definition.source, base);
  const parent = blockFunction(name, level + 1, base, inheritance);
  return [definition.block, frame.set('super', parent ?? new Undefined(`there is no parent block called '${name}'.`))];
}

function blockFunction(name: string, level: number, base: Frame, inheritance: Inheritance): Value | undefined {
  const found = blockFrame(name, level, base, inheritance);
  if (!found) return undefined;
  const [{ body }, frame] = found;
  const { session } = base.evaluator;
  const write = (output: Value[]) => inheritance.execute(body, frame.child(), output);
  return new Builtin(() => session.nested(() => collect(session, write)));
}

export function placeBlock({ name, isScoped }: Block, frame: Frame, output: Value[]): void {
  const { inheritance } = frame;
  if (!inheritance || inheritance.parent) return;
  const found = blockFrame(name, 0, isScoped ? frame : inheritance.top, inheritance);
  if (found) inheritance.execute(found[0].body, found[1], output);
}

export function extend(name: Value, frame: Frame, output: readonly Value[]): void {
  const { inheritance } = frame;
  if (!inheritance || inheritance.parent) refuse('extended multiple times');
  inheritance.parent = { name, printedBefore: output.length };
}

function runLevel(template: LoadedTemplate, inheritance: Inheritance, output: Value[]): void {
  const { top, blocks, execute } = inheritance;
  for (const [name, block] of template.blocks)
    blocks.set(name, [...(blocks.get(name) ?? []), { block, source: template }]);
  top.source = template;
  execute(template.body, top, output);
  const { parent } = inheritance;
  if (!parent) return;
  output.length = parent.printedBefore;
  inheritance.parent = undefined;
  top.evaluator.session.nested(() => runLevel(requireTemplate(parent.name, top), inheritance, output));
}

/** Runs a template and those it extends in a new top level under `outer`, and returns that level. */
export function runTemplate(template: LoadedTemplate, outer: Frame, output: Value[], execute: Execute): Frame {
  const top = outer.child();
  const inheritance: Inheritance = { blocks: new Map(), top, execute };
  top.inheritance = inheritance;
  if (template.blocks.size > 0)
    top.set('self', new Members('TemplateReference', (name) => blockFunction(name, 0, top, inheritance)));
  runLevel(template, inheritance, output);
  return top;
}

function runOther(
  template: LoadedTemplate,
  withContext: boolean,
  frame: Frame,
  output: Value[],
  execute: Execute,
): Frame {
  const outer = withContext ? frame : new Frame(frame.evaluator, template, undefined, false);
  return frame.evaluator.session.nested(() => runTemplate(template, outer, output, execute));
}

export function include(node: Node<'include'>, frame: Frame, output: Value[], execute: Execute): void {
  const template = (node.ignoreMissing ? findTemplate : requireTemplate)(evaluate(node.template, frame), frame);
  if (template) runOther(template, node.withContext, frame, output, execute);
}

export function importModule(node: Node<'import' | 'from'>, frame: Frame, execute: Execute): Members {
  const top = runOther(requireTemplate(evaluate(node.template, frame), frame), node.withContext, frame, [], execute);
  return new Members('TemplateModule', (name) => (name.startsWith('_') ? undefined : top.own(name)));
}

export function importNames(node: Node<'from'>, frame: Frame, execute: Execute): void {
  const module = importModule(node, frame, execute);
  for (const [name, alias] of node.names) {
    const value = module.attribute(name);
    frame.set(
      alias,
      value === undefined ? new Undefined(`the template does not export the requested name '${name}'`) : value,
    );
  }
}

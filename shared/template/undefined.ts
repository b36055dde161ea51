import { DroverError } from '../utilities/diagnostic.ts';
import { PyObject } from '../values/value.ts';

/** A template that cannot be parsed or evaluated. The evaluator adds the position. */
export class TemplateError extends DroverError {}

export class UndefinedError extends TemplateError {}

/** Passes through attributes and filters, and fails when it is printed, compared or tested for truth. */
export class Undefined extends PyObject {
  readonly typeName = 'UndefinedMarker';

  /** `reason` reads like "'port' is undefined". */
  constructor(readonly reason: string) {
    super();
  }

  fail(): never {
    throw new UndefinedError(this.reason, { remedy: 'Define the variable, or give it a value with "| default(...)".' });
  }

  override toText = this.fail;
  override toRepr = this.fail;
  override toBoolean = this.fail;
  override toItems = this.fail;
  override equals = this.fail;
  override compare = this.fail;
}

class Omit extends PyObject {
  readonly typeName = '_OmitType';

  override toRepr(): string {
    return '<<Omit>>';
  }
}

export const omit: PyObject = new Omit();

import { DroverError, type Position } from '../utilities/diagnostic.ts';
import { PyObject } from '../values/value.ts';

/** A template that cannot be parsed or evaluated. The evaluator adds the position. */
export class TemplateError extends DroverError {}

export class UndefinedError extends TemplateError {}

/** Passes through attributes and filters, and fails when it is printed, compared or tested for truth. */
export class Undefined extends PyObject {
  readonly typeName = 'UndefinedMarker';

  /** `reason` reads like "'port' is undefined". `origin` finds where that is written, which may be far from its use. */
  constructor(
    readonly reason: string,
    private readonly origin?: () => Position | undefined,
  ) {
    super();
  }

  fail(): never {
    const remedy = 'Define the variable, or give it a value with "| default(...)".';
    throw new UndefinedError(this.reason, { at: this.origin?.(), remedy });
  }

  override toText = this.fail;
  override toRepr = this.fail;
  override toBoolean = this.fail;
  override toItems = this.fail;
  override equals = this.fail;
  override compare = this.fail;
}

export const undefinedFor = ({ message, at }: UndefinedError): Undefined => new Undefined(message, () => at);

class Omit extends PyObject {
  readonly typeName = '_OmitType';

  override toRepr(): string {
    return '<<Omit>>';
  }
}

export const omit: PyObject = new Omit();

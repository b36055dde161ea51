import { hashNumber } from '../../utilities/hash.ts';

const linearProbes = 9;
const removed = Symbol('removed');
type Slot = bigint | typeof removed | undefined;

/**
 * A set of integers that lists them in CPython's order. Ansible's set filters show that order, and for integers it
 * is the same on every run, so a file rendered from a list of ports would otherwise change.
 */
export class IntegerSet {
  private slots: Slot[] = Array(8).fill(undefined);
  private filled = 0;
  private size = 0;

  constructor(values: readonly bigint[] = []) {
    for (const value of values) this.add(value);
  }

  values(): bigint[] {
    return this.slots.filter((slot) => typeof slot === 'bigint');
  }

  union(other: IntegerSet): IntegerSet {
    return this.copy().merge(other);
  }

  intersection(other: IntegerSet): IntegerSet {
    const [small, large] = other.size > this.size ? [this, other] : [other, this];
    return new IntegerSet(small.values().filter((value) => large.has(value)));
  }

  difference(other: IntegerSet): IntegerSet {
    if (this.size >> 2 <= other.size) return new IntegerSet(this.values().filter((value) => !other.has(value)));
    const result = this.copy();
    for (const value of other.values()) result.remove(value);
    if (result.filled - result.size > (result.slots.length - 1) >> 2) result.grow();
    return result;
  }

  symmetricDifference(other: IntegerSet): IntegerSet {
    const result = other.copy();
    for (const value of this.values()) if (!result.remove(value)) result.add(value);
    return result;
  }

  private copy(): IntegerSet {
    return new IntegerSet().merge(this);
  }

  private merge(other: IntegerSet): IntegerSet {
    if ((this.filled + other.size) * 5 >= (this.slots.length - 1) * 3) this.resize((this.size + other.size) * 2);
    if (this.filled === 0 && this.slots.length === other.slots.length) {
      [this.slots, this.filled, this.size] = [[...other.slots], other.filled, other.size];
    } else for (const value of other.values()) this.add(value);
    return this;
  }

  /** The slot that holds the value, or else the one that it would take. */
  private find(value: bigint): number {
    const mask = BigInt(this.slots.length - 1);
    let perturbation = hashNumber(value);
    let start = perturbation & mask;
    let reusable: number | undefined;
    for (;;) {
      const last = Number(start) + (Number(start) + linearProbes < this.slots.length ? linearProbes : 0);
      for (let index = Number(start); index <= last; index++) {
        if (this.slots[index] === value) return index;
        if (this.slots[index] === undefined) return reusable ?? index;
        if (this.slots[index] === removed) reusable = index;
      }
      perturbation >>= 5n;
      start = (start * 5n + 1n + perturbation) & mask;
    }
  }

  private has(value: bigint): boolean {
    return this.slots[this.find(value)] === value;
  }

  private add(value: bigint): void {
    const index = this.find(value);
    const before = this.slots[index];
    if (before === value) return;
    this.slots[index] = value;
    this.size++;
    if (before === undefined && ++this.filled * 5 >= (this.slots.length - 1) * 3) this.grow();
  }

  private remove(value: bigint): boolean {
    if (!this.has(value)) return false;
    this.slots[this.find(value)] = removed;
    this.size--;
    return true;
  }

  private grow(): void {
    this.resize(this.size * (this.size > 50_000 ? 2 : 4));
  }

  private resize(above: number): void {
    const values = this.values();
    let length = 8;
    while (length <= above) length *= 2;
    this.slots = Array(length).fill(undefined);
    this.filled = this.size;
    for (const value of values) this.slots[this.find(value)] = value;
  }
}

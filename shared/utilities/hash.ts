const modulus = 2n ** 61n - 1n;

/** Python's `hash()` of a finite number, as an unsigned 64-bit word. */
export function hashNumber(value: bigint | number): bigint {
  let whole = value;
  let halvings = 0n;
  for (; typeof whole === 'number' && !Number.isInteger(whole); halvings++) whole *= 2;
  const scaled = BigInt(whole);
  // 2^61 is 1 in this modulus, so halving is the same as multiplying by 2^60.
  const magnitude = ((scaled < 0n ? -scaled : scaled) << ((60n * halvings) % 61n)) % modulus;
  const signed = scaled < 0n ? -magnitude : magnitude;
  return BigInt.asUintN(64, signed === -1n ? -2n : signed);
}

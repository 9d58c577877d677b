/**
 * One process may load both the ES module build and the CommonJS build, and so have each class twice.
 * This makes `instanceof` take an error from either. The name is given as text, since minifiers rename classes.
 */
export function matchAcrossBuilds(errorClass: { prototype: Error }, name: string): void {
  const mark = Symbol.for(`tickguard.${name}`);
  Object.defineProperty(errorClass.prototype, mark, { value: true });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      // A user's subclass inherits this method, and must match only its own instances.
      if (this !== errorClass) return Function.prototype[Symbol.hasInstance].call(this, value);
      return mark in Object(value);
    },
  });
}

type Wrap = (inner: never) => unknown;

interface Patched {
  readonly own: PropertyDescriptor | undefined;
  readonly original: unknown;
  readonly wraps: Set<Wrap>;
}

const patched = new WeakMap<object, Map<string, Patched>>();

/** Replaces a property until the function that it gives is called. Explorations may overlap, and end in any order. */
export function patch<Target extends object, Name extends keyof Target & string>(
  target: Target,
  name: Name,
  wrap: (inner: Target[Name]) => Target[Name],
): () => void {
  const byName = patched.get(target) ?? new Map<string, Patched>();
  const entry = byName.get(name) ?? {
    own: Object.getOwnPropertyDescriptor(target, name),
    original: target[name],
    wraps: new Set<Wrap>(),
  };
  patched.set(target, byName.set(name, entry));
  const install = (): void => {
    const value = [...entry.wraps].reduce((inner, next) => next(inner as never), entry.original);
    Object.defineProperty(target, name, { value, writable: true, configurable: true });
  };
  entry.wraps.add(wrap);
  install();
  return () => {
    entry.wraps.delete(wrap);
    if (entry.wraps.size > 0) return install();
    byName.delete(name);
    if (entry.own) Object.defineProperty(target, name, entry.own);
    else Reflect.deleteProperty(target, name);
  };
}

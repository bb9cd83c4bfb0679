// Preloaded for investigations: shifts Date, here and in the contexts that Jest and jsdom make for tests.
'use strict';
const vm = require('vm');

// It is also run from its source, so it can use nothing around it.
function shift(milliseconds) {
  const Real = Date;
  const { now } = Real;
  const shifted = () => now() + milliseconds;
  Real.now = shifted;
  Real.prototype.constructor = Date = new Proxy(Real, {
    construct: (target, values, kind) => Reflect.construct(target, values.length ? values : [shifted()], kind),
    apply: () => String(new Real(shifted())),
  });
}

const milliseconds = Math.round(Number(process.env.PATCHMILL_FLAKY_SHIFT || 0) * 1000);
const { createContext } = vm;
shift(milliseconds);
vm.createContext = function (...values) {
  const known = typeof values[0] === 'object' && values[0] && (vm.isContext(values[0]) || 'Date' in values[0]);
  const context = createContext.apply(this, values);
  if (!known) vm.runInContext(`(${shift})(${milliseconds})`, context);
  return context;
};

// Preloaded in tape's process for one file. tape's TAP names assertions rather than tests, and shares its stream with
// whatever the tests print, so the results are taken from tape's own objects.
'use strict';
const path = require('path');

const file = process.env.PATCHMILL_FILE;
const isLauncher = /babel-node/.test(process.argv[1]) && !/_babel-node/.test(process.argv[1]);

// The error of a comparison has only its title, so the values go in before the stack.
function failure(found, events) {
  const text = events.describe(found.error || new Error(found.name));
  if (!/^(deep|strict)?(loose)?equal$/i.test(found.operator)) return text;
  const show = (value) => require('util').inspect(value, { depth: 4, breakLength: Infinity, compact: true });
  return text.replace(/\n|$/, (end) => `\nexpected: ${show(found.expected)}\nactual: ${show(found.actual)}${end}`);
}

function watch() {
  const events = require('./events.cjs');
  const Test = require(path.join(require.resolve('tape', { paths: [process.cwd()] }), '../lib/test'));
  const name = events.namer();
  const titles = new Map();
  const running = new Map();
  const tests = [];
  delete process.env.PATCHMILL_FILE;
  events.forgetPreload();
  events.at(file);

  const { run } = Test.prototype;
  Test.prototype.run = function () {
    const own = titles.get(this) || [this.name];
    const test = name(own);
    const result = [own, this._skip || !this._cb ? 'skipped' : this._todo ? 'xfail' : 'passed', ''];
    tests.push(result);
    if (events.isCulprit(file, test)) this._cb = (t) => t.end(new Error(events.ENDED));
    this.on('test', (inner) => titles.set(inner, [...own, inner.name]));
    this.on('result', (found) => {
      if (typeof found === 'string' || found.ok || found.todo || found.skip) return;
      result.splice(1, 2, 'failed', `${result[2]}${failure(found, events)}\n`);
    });
    this.once('end', () => {
      running.delete(this);
      events.at(file, [...running.values()].pop());
    });
    running.set(this, test);
    events.at(file, test);
    return run.apply(this, arguments);
  };

  // This comes before tape's own listener, which would end the tests that are still running.
  let drained = false;
  process.once('beforeExit', () => (drained = true));
  process.once('exit', (status) => {
    const failed = tests.some((test) => test[1] === 'failed' && !events.isCanary(test[0].join()));
    // Early releases do not show their queue, so there any sudden end may have left tests waiting.
    const { getHarness } = require(require.resolve('tape', { paths: [process.cwd()] }));
    const waiting = !drained && (!tests.length || !getHarness || (getHarness()._results.tests || []).length > 0);
    for (const test of running.keys()) test.removeAllListeners('end');
    if (!running.size && !waiting && (failed || !status)) events.finished(file, tests);
  });
}

if (file && !isLauncher) watch();

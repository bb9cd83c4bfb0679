// Given to Mocha with --require. Loads each file apart from the others, and reports tests but never hooks.
'use strict';
const events = require('./events.cjs');

const { setTimeout } = global;
const exit = process.exit.bind(process);
const isMocha = (value) => typeof value === 'function' && value.Runner && value.prototype && value.prototype.loadFiles;
const Mocha =
  Object.keys(require.cache).filter((file) => /mocha/.test(file)).map((file) => require.cache[file].exports).find(isMocha) ||
  require(require.resolve('mocha', { paths: [process.cwd()] }));

let current;
function at(file, test) {
  if (current && current !== file) events.left(current);
  if ((current = file)) events.at(file, test);
}

// Files that hold no tests stay, as they may set up the others. A target that Mocha is not given may be required
// by a file that it is given.
function chosen(files) {
  const { targets, others, broken } = events.plan;
  const narrows = files.some((file) => targets.includes(events.fromRoot(file)));
  const unwanted = new Set(narrows ? [...others, ...broken] : broken);
  return files.filter((file) => !unwanted.has(events.fromRoot(file)));
}

/** Readies Mocha to load this file alone. The result takes back what the file declared, if loading fails. */
function begin(mocha, file) {
  const lists = ['suites', 'tests', '_onlySuites', '_onlyTests'].map((name) => mocha.suite[name] || []);
  const lengths = lists.map((list) => list.length);
  mocha.suite._bail = false;
  mocha.files = [file];
  at(file);
  return (error) => {
    // After a throw inside describe(), Mocha would put all later files in that suite. So the run starts again.
    if (lists[0].length > lengths[0]) {
      require('fs').writeSync(2, `${events.describe(error)}\n`);
      exit(1);
    }
    lists.forEach((list, index) => list.splice(lengths[index]));
    process.stderr.write(`${events.fromRoot(file)}\n${events.describe(error)}\n`);
    events.finished(file, [], events.describe(error));
    unloaded.add(file);
  };
}

const unloaded = new Set();
const { loadFiles, loadFilesAsync, run } = Mocha.prototype;

Mocha.prototype.loadFiles = function (done) {
  const files = this.files;
  for (const file of chosen(files)) {
    const fail = begin(this, file);
    try {
      loadFiles.call(this);
    } catch (error) {
      fail(error);
    }
  }
  this.files = files;
  at();
  if (done) done();
};

if (loadFilesAsync) {
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const files = this.files;
    for (const file of chosen(files)) {
      const fail = begin(this, file);
      await loadFilesAsync.apply(this, options).catch(fail);
    }
    this.files = files;
    at();
    this.loadAsync = true;
    if (this.lazyLoadFiles) this.lazyLoadFiles(true);
  };
}

Mocha.prototype.parallelMode = function () {
  return this;
};

let failedCanaries = 0;

Mocha.prototype.run = function (done) {
  return run.call(this, (failures) => {
    if (done) done(failures - failedCanaries);
    setTimeout(exit, 100).unref(); // Tests may have left servers open.
  });
};

const { hookUp, run: runSuite } = Mocha.Runner.prototype;

// A failing afterEach is one test's fault, and must not cost the later ones their turn.
Mocha.Runner.prototype.hookUp = function (name, done) {
  return hookUp.call(this, name, name === 'afterEach' ? () => done() : done);
};

const testsIn = (suite) => suite.tests.concat(...suite.suites.map(testsIn));
const suitesIn = (suite) => [suite].concat(...suite.suites.map(suitesIn));
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.title] : []);
const fileOf = (test) => test && (test.file || fileOf(test.parent));

Mocha.Runner.prototype.run = function (...options) {
  const results = new Map();
  const names = new Map();
  const name = events.namer();
  let running, lastFailed;

  // A test that is tried again is a copy, and has failed once.
  const record = (test, status, error) => {
    const earlier = results.get(test);
    if (earlier && earlier[1] !== 'passed') return;
    const retried = status === 'passed' && test.currentRetry && test.currentRetry() > 0;
    results.set(test, [titlesOf(test), retried ? 'failed' : status, error === undefined ? '' : events.describe(error)]);
  };
  const hookFailed = (hook, error) => {
    const around = testsIn(hook.parent);
    const kind = (/^"(before|after) (all|each)"/.exec(hook.originalTitle || hook.title) || []).slice(1).join(' ');
    const waiting = around.filter((test) => !results.has(test));
    const blamed = { 'after each': [running], 'after all': around.filter((test) => results.has(test)) }[kind] || waiting;
    for (const test of blamed.filter(Boolean)) record(test, test.pending ? 'skipped' : 'error', error);
  };

  this.on('start', () => {
    suitesIn(this.suite).forEach((suite) => (suite._bail = false));
    for (const test of testsIn(this.suite)) {
      names.set(test, name(titlesOf(test)));
      if (fileOf(test) && events.isCulprit(fileOf(test), names.get(test))) {
        test.fn = () => {
          throw new Error(events.ENDED);
        };
      }
    }
  });
  this.on('suite', (suite) => at(fileOf(suite)));
  this.on('test', (test) => at(fileOf((running = test)), names.get(test)));
  this.on('hook', (hook) => /^"after all"/.test(hook.title) && at(fileOf(hook.parent)));
  this.on('pass', (test) => record(test, 'passed'));
  this.on('pending', (test) => test.type === 'test' && record(test, 'skipped'));
  this.on('retry', (test, error) => record(test, 'failed', error));
  this.on('fail', (test, error) => {
    if (test.type === 'test' && events.isCanary(test.title)) failedCanaries += 1;
    if (test.type === 'test') record((lastFailed = test), 'failed', error);
    else if (test.type === 'hook') hookFailed(test, error);
    else events.fault(events.describe(error));
  });
  this.once('end', () => {
    // An error that a test throws after it has passed makes Mocha give up on the rest.
    if (this._abort && names.has(lastFailed)) return at(fileOf(lastFailed), names.get(lastFailed));
    at();
    const files = new Map();
    for (const test of testsIn(this.suite)) {
      const result = results.get(test) || (test.retriedTest && results.get(test.retriedTest()));
      if (!result || !fileOf(test) || unloaded.has(fileOf(test))) continue;
      if (!files.has(fileOf(test))) files.set(fileOf(test), []);
      files.get(fileOf(test)).push(result);
    }
    files.forEach((tests, file) => events.finished(file, tests));
    events.end();
  });
  return runSuite.apply(this, options);
};

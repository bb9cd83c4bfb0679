// A Jest reporter. Jest runs in one process, so it can also watch each test start.
'use strict';
const events = require('./events.cjs');

const watched = new Set();

const projectOf = ({ displayName, id, name }) => (displayName && displayName.name) || displayName || id || name;
const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);

function statusOf({ status, invocations, failing }) {
  if (status === 'failed' || invocations > 1) return 'failed';
  return status !== 'passed' ? 'skipped' : failing ? 'xfail' : 'passed';
}

// Only jest-circus calls this hook. Under Jasmine, a crash is the whole file's.
function watchTests(environment, file) {
  const own = environment.handleTestEvent;
  const name = events.namer();
  environment.handleTestEvent = function (event, ...rest) {
    if (event.name === 'test_start') {
      const test = name(titlesOf(event.test));
      if (events.isCulprit(file, test)) event.test.errors.push(new Error(events.ENDED));
      events.at(file, test);
    } else if (['test_done', 'test_skip', 'test_todo'].includes(event.name)) {
      events.at(file);
    }
    return own && own.call(this, event, ...rest);
  };
}

function watchFiles(framework) {
  if (watched.has(framework)) return;
  watched.add(framework);
  let loaded;
  try {
    loaded = require(framework);
  } catch (error) {
    return; // One of the project's own, which only Jest can compile.
  }
  const run = loaded.default || loaded;
  require.cache[require.resolve(framework)].exports = (globalConfig, config, environment, runtime, file, ...rest) => {
    const path = events.fromRoot(file);
    const done = events.plan.finished.some((each) => each[0] === path && each[1] === projectOf(config));
    if (done || events.plan.broken.includes(path)) throw new Error('Its results are known from an earlier process.');
    watchTests(environment, file);
    return run(globalConfig, config, environment, runtime, file, ...rest);
  };
}

module.exports = class {
  onTestStart(test) {
    watchFiles(test.context.config.testRunner);
    events.at(test.path);
  }

  onTestResult(test, result) {
    const tests = result.testResults.map((each) => [
      [...each.ancestorTitles, each.title],
      statusOf(each),
      (each.failureMessages || []).join('\n').slice(0, 8000),
    ]);
    const error = result.testExecError && (result.failureMessage || events.describe(result.testExecError));
    if (error && tests.length) events.spoil(tests, error);
    if (result.failureMessage) process.stderr.write(`${events.fromRoot(test.path)}\n${result.failureMessage}\n`);
    events.finished(test.path, tests, tests.length ? undefined : error, projectOf(test.context.config));
  }

  onRunComplete(contexts, results) {
    // A snapshot that no test asks for is no failure. One that does not match has failed its test.
    results.snapshot.failure = false;
    for (const file of results.testResults) {
      const failed = file.testResults.filter((each) => each.status === 'failed' && events.isCanary(each.title));
      results.numFailedTests -= failed.length;
    }
    process.stderr.write(`${results.numPassedTests} passed, ${results.numFailedTests} failed\n`);
    events.end();
  }

  getLastError() {}
};

// A Vitest reporter.
import { createRequire } from 'node:module';

const events = createRequire(import.meta.url)(`${process.env.PATCHMILL_REPORT}/events.cjs`);
const STATUSES = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

const errorsOf = ({ result = {} }) => (result.errors || [result.error]).filter(Boolean).map(events.describe).join('\n');

/** A status of undefined means that the test never ended. */
function testsIn(suite, titles, outerError) {
  const error = errorsOf(suite) || outerError;
  return (suite.tasks || []).flatMap((task) => {
    const own = [...titles, task.name];
    if (task.type === 'suite') return testsIn(task, own, error);
    const { state = task.mode, retryCount } = task.result || {};
    // When beforeAll fails, Vitest says that its tests were skipped.
    if (error && state !== 'fail' && (task.result || task.mode === 'run')) return [[own, 'error', error]];
    if (task.fails && state === 'pass') return [[own, 'xfail', '']];
    return [[own, retryCount > 0 && errorsOf(task) ? 'failed' : STATUSES[state], errorsOf(task)]];
  });
}

export default class {
  onInit(vitest) {
    for (const each of [vitest, ...(vitest.projects || [])]) each.config.bail = 0;
  }

  onTaskUpdate() {
    events.left('.'); // A sign of life.
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((each) => each.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.reported) return;
    this.reported = true;
    let cutOff = false;
    const failures = [];
    for (const file of files) {
      const tests = testsIn(file, [], '');
      const ended = tests.filter((test) => test[1]);
      failures.push(...tests.filter((test) => ['failed', 'error'].includes(test[1])).map((test) => test[0].join()));
      cutOff = cutOff || ended.length < tests.length;
      events.finished(file.filepath, ended, tests.length ? undefined : errorsOf(file), file.projectName);
    }
    if (failures.length && failures.every(events.isCanary)) process.prependListener('exit', () => (process.exitCode = 0));
    if (errors.length) events.fault(events.describe(errors[0]));
    if (!cutOff && !errors.some((error) => /Worker (exited|forks|threads)/.test(error.message))) events.end();
  }
}

// How the reporters beside this file speak to harness/runners/node/session.py. All of them must run on Node 10.
'use strict';
const fs = require('fs');
const path = require('path');
const util = require('util');

// Taken now, because tests replace these with mocks.
const { writeSync } = fs;
const { stringify } = JSON;
const { now } = Date;
const { relative, resolve } = path;

const folder = process.cwd();
const root = fs.realpathSync(process.env.PATCHMILL_WORKSPACE);
const plan = JSON.parse(fs.readFileSync(path.join(__dirname, 'plan.json'), 'utf8'));
const report = fs.openSync(path.join(__dirname, 'report'), 'a');

const fromRoot = (file) => relative(root, resolve(folder, file));
const emit = (event, fields) => writeSync(report, stringify(Object.assign({ event, time: now() }, fields)) + '\n');

module.exports = {
  plan,
  fromRoot,
  ENDED: 'This test ended the process.',
  /** If the process ends now, this test is to blame; without one, the file is. */
  at: (file, test) => emit('at', { file: fromRoot(file), test }),
  left: (file) => emit('left', { file: fromRoot(file) }),
  /** `tests` are [titles, status, message]. `error` kept the file from loading. */
  finished: (file, tests, error, project) => emit('file', { file: fromRoot(file), tests, error, project }),
  /** The file's process reported no test: it has none, or did not load, or ended before it could speak. */
  silent: (file, error) => emit('silent', { file: fromRoot(file), error }),
  fault: (error) => emit('fault', { error }),
  end: () => emit('end'),
  /** Scoring adds such tests, and some must fail. Reporters keep that out of the exit status. */
  isCanary: (title) => /patchmill[0-9a-f]{12}/.test(title),
  isCulprit: (file, test) => (plan.culprits[fromRoot(file)] || []).includes(test),

  /** Gives a function that names tests for `at`, telling apart those with the same titles. */
  namer() {
    const seen = new Map();
    return (titles) => {
      const name = titles.join(' > ');
      seen.set(name, (seen.get(name) || 0) + 1);
      return seen.get(name) > 1 ? `${name} #${seen.get(name)}` : name;
    };
  },

  /** For a failure around the tests, as in a closing hook. */
  spoil(tests, message) {
    for (const test of tests) if (test[1] === 'passed') test.splice(1, 2, 'error', message);
  },

  describe(error) {
    try {
      const [message, stack] = [String(error.message || ''), String(error.stack || '')];
      return ((stack.includes(message) ? stack : `${message}\n${stack}`) || util.inspect(error)).slice(0, 8000);
    } catch (unreadable) {
      return util.inspect(error);
    }
  },

  /** So that processes which the tests start do not load it too. */
  forgetPreload() {
    const others = (process.env.NODE_OPTIONS || '').split(' ').filter((word) => !word.includes(__dirname));
    process.env.NODE_OPTIONS = others.join(' ').trim();
    if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  },
};

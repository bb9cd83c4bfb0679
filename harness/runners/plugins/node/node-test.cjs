// A reporter for `node --test`, which is told to run one file at a time.
'use strict';
const path = require('node:path');
const events = require('./events.cjs');

const said = ({ details: { error } }) => (error ? events.describe(error.cause ?? error) : '');

class File {
  tests = [];
  around = [];
  waiting = 0;
  printed = '';

  constructor(file) {
    this.file = file;
    this.isOwn = (data) => data.nesting === 0 && path.resolve(data.name) === file;
  }

  take(type, data) {
    if (type === 'test:stderr') this.printed = (this.printed + data.message).slice(-4000);
    else if (this.isOwn(data)) this.failure ||= type === 'test:fail' && (this.printed || said(data));
    else if (type === 'test:enqueue') this.waiting += data.nesting === 0;
    else if (type === 'test:start') this.around.splice(data.nesting, Infinity, [data.name, this.tests.length]);
    else if (type === 'test:pass' || type === 'test:fail') this.result(type === 'test:pass', data);
  }

  result(passed, data) {
    this.waiting -= data.nesting === 0;
    const titles = [...this.around.slice(0, data.nesting).map(([name]) => name), data.name];
    const cause = data.details.error?.failureType;
    if (!passed && cause !== 'subtestsFailed') process.stderr.write(`${this.file}: ${data.name}\n${said(data)}\n`);
    if (data.details.type !== 'suite') {
      const status = passed ? 'passed' : cause === 'hookFailed' && !said(data).includes(events.ENDED) ? 'error' : 'failed';
      const excused = data.todo && !events.isCanary(data.name);
      this.tests.push([titles, data.skip ? 'skipped' : excused ? 'xfail' : status, said(data)]);
    } else if (!passed && cause !== 'subtestsFailed') {
      events.spoil(this.tests.slice(this.around[data.nesting]?.[1]), said(data));
      if (cause === 'testCodeFailure') this.error = said(data);
    }
  }

  close() {
    if (this.failure) process.stderr.write(`${this.file}\n${this.failure}\n`);
    if (this.waiting > 0) return; // Its process ended early. The last `at` says where.
    if (this.failure) events.spoil(this.tests, this.failure);
    if (this.tests.length) events.finished(this.file, this.tests, this.error);
    else events.silent(this.file, this.error || this.failure || undefined);
  }
}

module.exports = async function* (source) {
  let current;
  for await (const { type, data } of source) {
    if (type === 'test:dequeue' && data.nesting === 0 && path.resolve(data.name) === data.file) {
      current?.close();
      current = new File(data.file);
    } else if (type === 'test:stderr' || typeof data.name === 'string') {
      // Node lists every file before it starts the second.
      if (type !== 'test:enqueue' || path.resolve(data.name) !== data.file) current?.take(type, data);
    }
  }
  current?.close();
  events.end();
};

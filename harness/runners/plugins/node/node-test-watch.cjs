// Preloaded in the process of each file under `node --test`, whose own reports are lost when a test ends it.
'use strict';

if (process.env.NODE_TEST_CONTEXT && require('node:worker_threads').isMainThread) {
  const events = require('./events.cjs');
  const { beforeEach, afterEach } = require('node:test');
  const file = process.argv[1];
  const name = events.namer();
  const running = new Map();
  events.forgetPreload();
  events.at(file);
  beforeEach((context) => {
    const test = name([context.fullName ?? context.name]);
    if (events.isCulprit(file, test)) throw new Error(events.ENDED);
    running.set(context.name, test);
    events.at(file, test);
  });
  afterEach((context) => {
    running.delete(context.name);
    events.at(file, [...running.values()].pop());
  });
}

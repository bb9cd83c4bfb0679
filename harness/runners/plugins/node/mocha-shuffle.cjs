// Given to Mocha with --require for investigations, as Mocha cannot shuffle by itself.
'use strict';
const { createHash } = require('crypto');

const seed = process.env.PATCHMILL_FLAKY_SEED;
const isMocha = (value) => typeof value === 'function' && value.Runner && value.prototype && value.prototype.loadFiles;
const Mocha =
  Object.keys(require.cache).filter((file) => /mocha/.test(file)).map((file) => require.cache[file].exports).find(isMocha) ||
  require(require.resolve('mocha', { paths: [process.cwd()] }));

function shuffle(suite) {
  for (const list of [suite.tests, suite.suites]) {
    const place = (each, index) => createHash('sha256').update(`${seed} ${index} ${each.title}`).digest('hex');
    const places = new Map(list.map((each, index) => [each, place(each, index)]));
    list.sort((first, second) => (places.get(first) < places.get(second) ? -1 : 1));
  }
  suite.suites.forEach(shuffle);
}

const { run } = Mocha.Runner.prototype;
Mocha.Runner.prototype.run = function (...options) {
  shuffle(this.suite);
  return run.apply(this, options);
};

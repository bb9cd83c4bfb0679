// Goes around an install: `enter` readies the manifests, `seal` writes the lock and takes the packages away,
// and `leave` gives a plain clone its own files back. It must run on Node 10.
'use strict';
const fs = require('fs');
const path = require('path');
const { execFileSync } = require('child_process');

const [verb, store, settingsText] = process.argv.slice(2);
const settings = JSON.parse(settingsText);
const top = path.resolve(settings.top);
const lockFile = path.join(store, 'lock');
const backupFile = path.join(store, 'backup');
const PUBLIC = 'https://registry.yarnpkg.com/';

const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').replace(/^\uFEFF/, '') : null);
const write = (file, content) => {
  if (content === null) return fs.existsSync(file) && fs.unlinkSync(file);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
};
const manifestIn = (folder) => {
  try {
    return JSON.parse(read(path.join(folder, 'package.json')));
  } catch (error) {
    return null;
  }
};

function packageFolders(folder) {
  const inner = fs.readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !/^(node_modules|\.git|\.yarn|\.patchmill.*)$/.test(entry.name))
    .map((entry) => packageFolders(path.join(folder, entry.name)));
  return [].concat(manifestIn(folder) ? [folder] : [], ...inner);
}

function registries() {
  const found = { '': process.env.YARN_REGISTRY || PUBLIC };
  for (const line of (read(path.join(process.env.HOME || '/', '.npmrc')) || '').split('\n')) {
    const match = /^(?:(@[^:]+):)?registry\s*=\s*(\S+)/.exec(line);
    if (match) found[match[1] || ''] = match[2];
  }
  for (const scope in found) found[scope] = found[scope].replace(/\/*$/, '/');
  return found;
}

// Yarn 1 downloads from the addresses in its lock, whatever registry it is given.
function withOwnRegistry(lock) {
  const known = registries();
  return lock.replace(
    /(resolved "?)https?:\/\/registry\.(?:yarnpkg\.com|npmjs\.org)\/(@[^/%]+)?/g,
    (_, lead, scope) => lead + (known[scope] || known['']) + (scope || '')
  );
}

function withoutOwnRegistry(name, lock) {
  const addresses = Object.values(registries());
  if (!name.endsWith('.json')) return addresses.reduce((text, each) => text.split(each).join(PUBLIC), lock);
  const isOwn = (key, value) => key === 'resolved' && addresses.some((each) => String(value).startsWith(each));
  return JSON.stringify(JSON.parse(lock), (key, value) => (isOwn(key, value) ? undefined : value));
}

function enter() {
  const backup = {};
  const replace = (file, content) => {
    if (!(file in backup)) backup[file] = read(file);
    write(file, content);
  };
  const stored = JSON.parse(read(lockFile) || '{}');
  for (const name in stored) {
    const file = path.resolve(top, name);
    if (!file.startsWith(top + path.sep)) throw new Error(`The lock names a file outside the repository: ${name}`);
    if (name.endsWith('package.json')) settings.locks.forEach((each) => replace(path.join(file, '..', each), null));
  }
  for (const name in stored) replace(path.resolve(top, name), stored[name]);
  const unwanted = new RegExp(`^(?:${settings.leftOut})$`);
  for (const folder of packageFolders(top)) {
    const manifest = manifestIn(folder);
    // The project's own hooks build it, or set up git. Neither belongs in an environment.
    const scripts = manifest.scripts || {};
    if (/patch-package/.test(`${scripts.postinstall} ${scripts.prepare}`)) manifest.patchmillPatches = true;
    for (const name in scripts) if (/^(pre|post)?(install|prepare|publish)$/.test(name)) delete scripts[name];
    for (const name in manifest.devDependencies) if (unwanted.test(name)) delete manifest.devDependencies[name];
    for (const name of ['engines', 'devEngines', 'packageManager']) delete manifest[name];
    replace(path.join(folder, 'package.json'), JSON.stringify(manifest, null, 2) + '\n');
    const [yarnLock, npmrc] = ['yarn.lock', '.npmrc'].map((name) => path.join(folder, name));
    if (read(yarnLock)) replace(yarnLock, withOwnRegistry(read(yarnLock)));
    // A token for publishing, which Yarn 1 and old npm refuse to start without.
    const isSet = (line) => (line.match(/\$\{\w+\}/g) || []).every((name) => name.slice(2, -1) in process.env);
    if (read(npmrc)) replace(npmrc, read(npmrc).split('\n').filter(isSet).join('\n'));
    for (const name of settings.locks) replace(path.join(folder, name), read(path.join(folder, name)));
  }
  write(backupFile, JSON.stringify(backup));
}

function link(place, target) {
  execFileSync('rm', ['-rf', place]);
  fs.mkdirSync(path.dirname(place), { recursive: true });
  fs.symlinkSync(path.relative(path.dirname(place), target) || '.', place);
}

// Yarn and pnpm copy `file:` folders, and every manager downloads a sibling whose version does not fit.
function linkOwnPackages(root, members) {
  const byName = new Map(members.filter((each) => each !== root).map((each) => [manifestIn(each).name, each]));
  const copies = path.join(root, 'node_modules/.pnpm');
  for (const folder of members) {
    const manifest = manifestIn(folder);
    const specs = Object.assign({}, manifest.devDependencies, manifest.optionalDependencies, manifest.dependencies);
    for (const name in specs) {
      const local = /^(?:file:|(?=\.\.?\/))(.*)/.exec(specs[name]);
      const target = local ? path.resolve(folder, local[1]) : !/^npm:/.test(specs[name]) && byName.get(name);
      if (!target || !manifestIn(target)) continue;
      const stored = fs.existsSync(copies) ? fs.readdirSync(copies).filter((each) => /(^|@)file\+/.test(each)) : [];
      for (const holder of [folder, root, ...stored.map((each) => path.join(copies, each))]) {
        const place = path.join(holder, 'node_modules', name);
        if (fs.existsSync(place) && fs.realpathSync(place) !== fs.realpathSync(target)) link(place, target);
      }
    }
  }
}

function finish() {
  const root = path.resolve(settings.root);
  const listsMembers = manifestIn(root) && (manifestIn(root).workspaces || read(`${root}/pnpm-workspace.yaml`));
  const isMember = (folder) => folder === root || (listsMembers && !/\/_*(tests?|fixtures)_*\//.test(folder.slice(root.length)));
  const members = packageFolders(root).filter(isMember);
  for (const folder of members.filter((each) => manifestIn(each).patchmillPatches)) {
    execFileSync('patch-package', { cwd: folder, stdio: 'inherit' });
  }
  linkOwnPackages(root, members);
  return { root, members };
}

function seal() {
  const { root, members } = finish();
  const lock = {};
  for (const folder of members) {
    const manifest = manifestIn(folder);
    const fields = settings.fields.concat('version', 'patchmillPatches').filter((name) => name in manifest);
    const essence = Object.assign({}, ...fields.map((name) => ({ [name]: manifest[name] })));
    lock[path.relative(top, path.join(folder, 'package.json'))] = JSON.stringify(essence);
  }
  for (const name of settings.locks) {
    const content = read(path.join(root, name));
    if (content && settings.ownLocks.includes(name)) {
      lock[path.relative(top, path.join(root, name))] = withoutOwnRegistry(name, content);
    }
  }
  write(lockFile, JSON.stringify(lock, null, 1));
  write(backupFile, null);
  for (const folder of new Set([...members, process.cwd()])) {
    const [from, to] = [folder, path.join(store, 'workspace', path.relative(top, folder))];
    if (!fs.existsSync(path.join(from, 'node_modules'))) continue;
    fs.mkdirSync(to, { recursive: true });
    execFileSync('mv', [path.join(from, 'node_modules'), to]);
  }
}

function leave() {
  try {
    finish();
  } finally {
    const backup = JSON.parse(read(backupFile));
    for (const file in backup) write(file, backup[file]);
  }
}

({ enter, seal, leave })[verb]();

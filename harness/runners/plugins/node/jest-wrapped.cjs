// Loaded into every Node.js process under a wrapper that passes no options on. The first Jest among them gets ours.
const ours = process.env.PATCHMILL_JEST_OPTIONS;
if (ours && /node_modules\/(\.bin|jest(-cli)?\/bin)\/jest(\.js)?$/.test(process.argv[1] || "")) {
  delete process.env.PATCHMILL_JEST_OPTIONS;
  process.argv.push(...ours.split("\n"));
}

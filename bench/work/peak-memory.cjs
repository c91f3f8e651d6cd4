/* Preloaded into a process, to have it end its standard error with the most bytes that it has had resident. */
if (require('node:worker_threads').isMainThread) {
  process.on('exit', () => require('node:fs').writeSync(2, `\n${process.resourceUsage().maxRSS * 1024}`));
}

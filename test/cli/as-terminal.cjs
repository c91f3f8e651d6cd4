/* Preloaded into the CLI, so that it takes its pipes for a terminal on every platform. */
for (const stream of [process.stdin, process.stdout, process.stderr]) stream.isTTY = true;
